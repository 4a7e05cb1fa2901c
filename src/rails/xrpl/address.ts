// Every process loads this for the fingerprint, so it takes the address codec and not the whole SDK.
import {
  isValidClassicAddress,
  isValidXAddress,
  xAddressToClassicAddress,
} from 'ripple-address-codec';

/** Decoding base 58 takes quadratic time, so text of any other length is never decoded. */
const ADDRESS_SHAPE = /^[rXT]\w{24,46}$/;

export interface Destination {
  /** A classic address. */
  address: string;
  /** Zero is a tag, and differs from none. */
  tag?: number;
  /** It came as an X-address that is marked for test networks. */
  test_network?: true;
}

/** Reads a classic address or an X-address. Undefined if it is neither, or its checksum fails. */
export function readAddress(text: string): Destination | undefined {
  if (!ADDRESS_SHAPE.test(text)) return undefined;
  if (isValidClassicAddress(text)) return { address: text };
  if (!isValidXAddress(text)) return undefined;
  const { classicAddress, tag, test } = xAddressToClassicAddress(text);
  return {
    address: classicAddress,
    tag: tag === false ? undefined : tag,
    test_network: test || undefined,
  };
}

/** An address and a separate tag as one destination. Undefined if either is bad, or they disagree. */
export function plainDestination(address: string, separateTag: unknown): Destination | undefined {
  const read = readAddress(address);
  if (!read || separateTag === undefined || separateTag === null) return read;
  const tag =
    typeof separateTag === 'string' && /^\d+$/.test(separateTag) ? +separateTag : separateTag;
  return typeof tag === 'number' && tag === (read.tag ?? tag) ? { ...read, tag } : undefined;
}
