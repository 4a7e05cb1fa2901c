import { execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { eventually } from './eventually.js';

const SEARCH_PATH = `${process.env.PATH}:/usr/sbin`;

function locate(program) {
  return spawnSync('sh', ['-c', `command -v ${program}`], {
    env: { PATH: SEARCH_PATH },
    encoding: 'utf8',
  }).stdout.trim();
}

/**
 * The path of a program that a suite needs, and the `describe` to declare that suite with. A missing
 * program is installed from Debian if that needs no prompt. Otherwise the suite is skipped, except in CI.
 */
export function needs(program, debianPackage = program) {
  const install = `apt-get update -qq && apt-get install -y -qq --no-install-recommends ${debianPackage}`;
  if (!locate(program) && process.getuid?.() === 0 && locate('apt-get')) {
    // Suites start side by side, and apt allows one caller at a time.
    execSync(`flock /var/lock/payonce-apt sh -c '${install}'`, {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    });
  }
  const path = locate(program);
  if (path) return { path, describe };
  const message = `${program} is not installed. To install it: sudo sh -c '${install}'`;
  if (process.env.CI) throw new Error(message);
  process.stderr.write(`\nSKIPPING A SUITE: ${message}\n\n`);
  return { path, describe: describe.skip };
}

/** Starts a server, and waits until its port on loopback takes a connection. */
export async function startDaemon(path, args, port, options = {}) {
  const child = spawn(path, args, { stdio: 'ignore', ...options });
  const exited = once(child, 'exit');
  await eventually(async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  });
  return { child, stop: () => (child.kill('SIGKILL'), exited) };
}
