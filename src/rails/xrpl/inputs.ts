import { decodeSeed } from 'ripple-address-codec';
import { Problem } from '../../platform/http/problem.js';
import { Field } from '../../platform/input/field.js';
import { IsHttpUrl, IsInteger } from '../../platform/input/fields.js';
import { parse } from '../../platform/input/parse.js';
import type { Order } from '../rail.js';
import { plainDestination, readAddress, type Destination } from './address.js';

const MAX_UINT32 = 2 ** 32 - 1;
/** All the XRP that was ever made. The ledger cannot encode more. */
const MAX_DROPS = 10n ** 17n;
const SEED_SHAPE = /^s\w{20,40}$/;

export const MAINNET = 0;

function seedFault(seed: unknown): string | undefined {
  const fault = 'must be an XRP Ledger seed: it starts with "s", and its checksum holds.';
  if (typeof seed !== 'string' || !SEED_SHAPE.test(seed)) return fault;
  try {
    decodeSeed(seed);
    return undefined;
  } catch {
    return fault;
  }
}

export class XrplSettings {
  @IsHttpUrl()
  rpc_url!: string;

  @Field({ fault: seedFault, schema: { type: String } })
  seed!: string;

  @IsInteger({ min: 0, max: MAX_UINT32, optional: true })
  network_id?: number;

  /** In drops. Every attempt burns all of the fee that it states, so this stops at 2 XRP. */
  @IsInteger({ min: 1, max: 2_000_000, optional: true })
  max_fee?: number;

  @IsInteger({ min: 10, max: 10_000, optional: true })
  poll_ms?: number;

  @IsInteger({ min: 1, max: MAX_UINT32, optional: true })
  resume_sequence?: number;
}

function addressFault(address: unknown): string | undefined {
  return typeof address === 'string' && readAddress(address)
    ? undefined
    : 'must be a classic address ("r…") or an X-address whose checksum holds. Letter case matters.';
}

class DestinationInput {
  @Field({ fault: addressFault, schema: { type: String } })
  address!: string;

  @IsInteger({ min: 0, max: MAX_UINT32, optional: true })
  tag?: number;
}

/** Refuses a payout that no ledger could take, and gives its destination in one spelling. */
export function checkPayout(
  { amount, instrument }: Order,
  signer: string,
  networkId: number | undefined,
): Destination {
  if (amount > MAX_DROPS) throw invalid('amount', 'is more drops than there are.');
  const { address, tag } = parse(DestinationInput, instrument ?? {}, 'destination.');
  const destination = plainDestination(address, tag);
  if (!destination) throw invalid('destination.tag', 'differs from the tag in the X-address.');
  if (destination.address === signer) {
    throw invalid('destination.address', "is the connection's own account.");
  }
  if (destination.test_network && networkId === MAINNET) {
    throw invalid('destination.address', 'is for a test network, and this connection is live.');
  }
  return destination;
}

function invalid(field: string, detail: string): Problem {
  return Problem.invalid({ field, detail });
}
