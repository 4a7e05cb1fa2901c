import { plainDestination } from './xrpl/address.js';

const HEX_ADDRESS = /^0x[0-9a-f]{40}$/i;

/**
 * One spelling for each destination, for the fingerprint. It goes by shape alone: a retry must match
 * even if the merchant's connections have changed since the first request.
 */
export function canonicalDestination(destination: object): object {
  const { address, tag } = destination as { address?: unknown; tag?: unknown };
  if (typeof address !== 'string') return destination;
  if (HEX_ADDRESS.test(address)) return { ...destination, address: address.toLowerCase() };

  const plain = plainDestination(address, tag);
  return plain ? { ...destination, address: plain.address, tag: plain.tag } : destination;
}
