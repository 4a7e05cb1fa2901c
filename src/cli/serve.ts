import { startServer } from '../app/server.js';
import { Config, ROLES, type Role } from '../platform/config.js';
import { StartupError } from '../platform/startup-error.js';
import { stopRequested } from './signals.js';

export async function serve(roles: string): Promise<void> {
  const stop = stopRequested();
  const server = await startServer(new Config(process.env, roles.split(',').map(parseRole)));
  await stop;
  await server.stop();
  process.exit(0);
}

function parseRole(name: string): Role {
  const role = ROLES.find((each) => each === name.trim());
  if (!role) throw new StartupError(`"${name}" is not a role. The roles are ${ROLES.join(', ')}.`);
  return role;
}
