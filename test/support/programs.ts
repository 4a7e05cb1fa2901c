import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { eventually } from './eventually.js';
import { install } from './install.js';

/**
 * The path of a program that a suite needs, and the `describe` to declare that suite with. If the
 * program cannot be had, the suite is skipped, except in CI.
 */
export function needs(program, debianPackage = program) {
  try {
    return { path: install(program, debianPackage), describe };
  } catch (error) {
    if (process.env.CI) throw error;
    process.stderr.write(`\nSKIPPING A SUITE: ${error.message}\n\n`);
    return { path: '', describe: describe.skip };
  }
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
