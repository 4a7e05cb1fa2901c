import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { StartupError } from '../startup-error.js';

/** Room for a burst of new connections, which would otherwise be dropped and retried a second later. */
const BACKLOG = 4_096;

/** Listens, and gives a URL at which this machine can reach the server. `setting` names the port. */
export async function listen(
  server: Server,
  host: string,
  port: number,
  setting = 'PORT',
): Promise<string> {
  await once(server.listen(port, host, BACKLOG), 'listening').catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    const cause = code === 'EADDRINUSE' ? `the port is in use. Set ${setting} to another` : code;
    throw new StartupError(`Cannot listen on ${host}:${port}: ${cause}.`);
  });
  const { address, port: bound } = server.address() as AddressInfo;
  const reachable = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${bound}`;
}
