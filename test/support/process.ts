import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';

const MAIN = resolve('dist/src/cli/main.js');

/** These processes end before optimising code could pay for itself, and share few cores. */
const SHORT_LIVED = ['--no-opt', '--single-threaded-gc', '--min-semi-space-size=16'];

/** The built `payonce` command as a real process, with only the settings that it is given. */
export class PayonceProcess {
  stdout = '';
  stderr = '';
  url;

  constructor(args, env, { main = MAIN, ...options } = {}) {
    this.child = spawn(process.execPath, [...SHORT_LIVED, main, ...args], {
      env: { PATH: process.env.PATH, ...env },
      ...options,
    });
    this.child.stdout.on('data', (chunk) => (this.stdout += chunk));
    this.child.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.exited = once(this.child, 'close').then(([code]) => code);
  }

  /** Waits until it has printed something that matches. */
  printed(pattern) {
    return new Promise((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(this.stdout);
        if (!match) return;
        this.child.stdout.off('data', look);
        resolve(match);
      };
      this.child.stdout.on('data', look);
      look();
      this.exited.then(() => reject(new Error(`It ended early:\n${this.stderr}`)));
    });
  }

  async listening() {
    [, this.url] = await this.printed(/"url":"([^"]+)".*"listening"/);
    return this;
  }

  /** Its JSON log, so far. */
  get log() {
    return this.stdout
      .split('\n')
      .filter((line) => /^\{.*\}$/.test(line))
      .map((line) => JSON.parse(line));
  }

  /** Sends a signal and gives the exit code. */
  stop(signal = 'SIGKILL') {
    this.child.kill(signal);
    return this.exited;
  }
}

/** Runs a command to its end. */
export async function payonce(args, env) {
  const command = new PayonceProcess(args, env);
  const code = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr };
}
