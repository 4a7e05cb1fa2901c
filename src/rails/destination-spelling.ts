const HEX_ADDRESS = /^0x[0-9a-f]{40}$/i;

/**
 * One spelling for each destination, for the fingerprint. It goes by shape alone: a retry must match
 * even if the merchant's connections have changed since the first request.
 */
export function canonicalDestination(destination: object): object {
  const { address } = destination as { address?: unknown };
  if (typeof address === 'string' && HEX_ADDRESS.test(address)) {
    return { ...destination, address: address.toLowerCase() };
  }
  return destination;
}
