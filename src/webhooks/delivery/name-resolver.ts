import { CONNREFUSED, NODATA, NOTFOUND, type LookupAddress } from 'node:dns';
import { lookup, Resolver } from 'node:dns/promises';
import { LOCALHOST, LOOPBACK } from '../address-rule.js';

type Resolve = (hostname: string) => Promise<LookupAddress[]>;

const PATIENCE = { timeout: 2_500, tries: 2 };
/** DNS has no such name, or no server. The hosts file or a search domain may still have the name. */
const NOT_IN_DNS: unknown[] = [NOTFOUND, NODATA, CONNREFUSED];

/**
 * Finds an endpoint's addresses. The system's resolver runs two look-ups at once, which providers and
 * the database need too, and a merchant's name server could hold both. So DNS is asked directly, which
 * takes no thread, and the system only about what DNS does not have, one name at a time.
 */
export function nameResolver(
  servers?: string[],
  system: Resolve = (hostname) => lookup(hostname, { all: true }),
): Resolve {
  const underWay = new Map<string, Promise<LookupAddress[]>>();
  let systemIsFree: Promise<unknown> = Promise.resolve();

  const resolve: Resolve = async (hostname) => {
    if (LOCALHOST.test(hostname)) return LOOPBACK;
    const found = hostname.includes('.') ? await askDns(hostname, servers) : [];
    if (found.length > 0) return found;
    const answer = systemIsFree.then(() => system(hostname));
    systemIsFree = answer.catch(() => undefined);
    return answer;
  };

  return (hostname) => {
    const addresses =
      underWay.get(hostname) ?? resolve(hostname).finally(() => underWay.delete(hostname));
    underWay.set(hostname, addresses);
    return addresses;
  };
}

/** Empty for a name that is not in DNS. It throws for one whose servers fail or stay silent. */
async function askDns(hostname: string, servers: string[] | undefined): Promise<LookupAddress[]> {
  // Each new one reads the machine's settings, so a change to them is followed.
  const dns = new Resolver(PATIENCE);
  if (servers) dns.setServers(servers);
  const answers = await Promise.allSettled([
    dns.resolve4(hostname).then((all) => all.map((address) => ({ address, family: 4 }))),
    dns.resolve6(hostname).then((all) => all.map((address) => ({ address, family: 6 }))),
  ]);
  const found = answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  const failure = answers
    .filter((answer) => answer.status === 'rejected')
    .map(({ reason }) => reason as NodeJS.ErrnoException)
    .find(({ code }) => !NOT_IN_DNS.includes(code));
  if (failure && found.length === 0) throw failure;
  return found;
}
