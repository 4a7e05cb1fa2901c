import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { AddressRange } from '../platform/config.js';

type Address = AddressRange[0];

/** The only part of IPv6 that is handed out for use on the internet. */
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
/** Azure serves a machine's own configuration at this address, which looks public. */
const AZURE_PLATFORM = ipaddr.parseCIDR('168.63.129.16/32');

export const LOCALHOST = /(^|\.)localhost\.?$/;
export const LOOPBACK = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];

function isIn(address: Address, range: AddressRange): boolean {
  return address.kind() === range[0].kind() && address.match(range);
}

function isPublic(address: Address): boolean {
  if (address.range() !== 'unicast') return false;
  return address.kind() === 'ipv6' ? isIn(address, GLOBAL_IPV6) : !isIn(address, AZURE_PLATFORM);
}

/** Whether a webhook may go to an IP address: an allowed one, or a public one over https. */
export function mayDial(ip: string, protocol: string, allowed: readonly AddressRange[]): boolean {
  if (!ipaddr.isValid(ip)) return false;
  // This unwraps an IPv4 address that is spelled as IPv6.
  const address = ipaddr.process(ip);
  if (allowed.some((range) => isIn(address, range))) return true;
  return protocol === 'https:' && isPublic(address);
}

/**
 * False for a URL that no delivery could reach, which its merchant should hear at once. A name may
 * come to mean any address, so the sender still checks each one that it dials.
 */
export function mayRegister(
  { hostname, protocol }: URL,
  allowed: readonly AddressRange[],
): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (isIP(host)) return mayDial(host, protocol, allowed);
  if (LOCALHOST.test(host))
    return LOOPBACK.some(({ address }) => mayDial(address, protocol, allowed));
  return protocol === 'https:' || allowed.length > 0;
}
