import { isIP, type LookupFunction } from 'node:net';
import { buildConnector } from 'undici';
import type { AddressRange } from '../../platform/config.js';
import { mayDial } from '../address-rule.js';
import { nameResolver } from './name-resolver.js';

export class ForbiddenAddress extends Error {}

/**
 * Opens sockets only to addresses that the rule permits. The check is the socket's own resolver, so
 * a name cannot mean one address when it is checked and another when it is dialled.
 */
export function guardedConnector(
  allowed: readonly AddressRange[],
  timeoutMs: number,
  resolve = nameResolver(),
): buildConnector.connector {
  const connectorFor = (protocol: string) => {
    const permitted: LookupFunction = (hostname, _options, done) => {
      resolve(hostname).then(
        (all) => {
          const addresses = all.filter(({ address }) => mayDial(address, protocol, allowed));
          done(addresses.length > 0 ? null : new ForbiddenAddress(), addresses);
        },
        (error: unknown) => {
          done(error as Error, []);
        },
      );
    };
    // With `autoSelectFamily` a socket asks its resolver for a list, and tries each in turn.
    return buildConnector({ timeout: timeoutMs, lookup: permitted, autoSelectFamily: true });
  };
  const [http, https] = [connectorFor('http:'), connectorFor('https:')];

  return (options, done) => {
    const { hostname, protocol } = options;
    // A socket does not ask its resolver about an IP address.
    if (isIP(hostname) && !mayDial(hostname, protocol, allowed)) {
      queueMicrotask(() => {
        done(new ForbiddenAddress(), null);
      });
    } else {
      (protocol === 'https:' ? https : http)(options, done);
    }
  };
}
