import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { randomToken } from '../../platform/secrets.js';
import { StartupError } from '../../platform/startup-error.js';
import { isRoot, output, postgresPrograms } from './postgres-programs.js';

const USER = 'payonce';

/** A PostgreSQL cluster of our own in one folder: on loopback, behind a random password, with fsync on. */
export class PrivateCluster {
  private readonly programs: string;
  private readonly owner = isRoot ? unprivilegedUser() : undefined;

  constructor(private readonly folder: string) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const version = this.read('data/PG_VERSION');
    this.programs = postgresPrograms(version === undefined ? undefined : Number(version));
  }

  /** Starts it, making it first if need be, and gives its URL. A server left by a killed run is stopped. */
  async start({
    port,
    settings = {},
  }: { port?: number; settings?: Record<string, string> } = {}): Promise<string> {
    if (this.read('data/PG_VERSION') === undefined) await this.create();
    await this.stop();
    port ??= await freePort();
    const all = {
      listen_addresses: '127.0.0.1',
      unix_socket_directories: "''",
      fsync: 'on',
      port,
      ...settings,
    };
    const options = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`);
    await this.run('pg_ctl', (at) => [
      'start',
      '-w',
      '-D',
      `${at}/data`,
      '-l',
      `${at}/log`,
      '-o',
      options.join(' '),
    ]);
    return `postgres://${USER}:${this.read('password')}@127.0.0.1:${port}/postgres`;
  }

  /** `immediate` is a crash, as far as the data is concerned. */
  async stop(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
    const pid = this.read('data/postmaster.pid')?.split('\n')[0];
    if (pid === undefined) return;
    if (this.isServer(pid)) {
      await this.run('pg_ctl', (at) => ['stop', '-w', '-m', mode, '-D', `${at}/data`]);
    } else {
      fs.rmSync(join(this.folder, 'data/postmaster.pid'), { force: true });
    }
  }

  /** After a crash the recorded id may be a zombie's, or have gone to another process. */
  private isServer(pid: string): boolean {
    if (process.platform !== 'linux')
      return output('ps', ['-o', 'comm=', '-p', pid]).includes('postgres');
    try {
      return fs.realpathSync(`/proc/${pid}/cwd`) === fs.realpathSync(join(this.folder, 'data'));
    } catch (error) {
      // Without the right to trace it, a live process's folder cannot be read. Its name still can.
      const hidden = (error as NodeJS.ErrnoException).code === 'EACCES';
      return hidden && /^\d+ \(postgres\) [^Z]/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    }
  }

  /** It is made under another name, so that an interrupted run leaves no half-made cluster. */
  private async create(): Promise<void> {
    const password = join(this.folder, 'password');
    fs.rmSync(join(this.folder, 'new'), { recursive: true, force: true });
    fs.writeFileSync(password, randomToken(), { mode: 0o600 });
    if (this.owner) {
      for (const path of [this.folder, password])
        fs.chownSync(path, this.owner.uid, this.owner.gid);
    }
    const access = ['-U', USER, '-A', 'scram-sha-256', '-E', 'UTF8', '--no-locale'];
    await this.run('initdb', (at) => ['-D', `${at}/new`, `--pwfile=${at}/password`, ...access]);
    fs.renameSync(join(this.folder, 'new'), join(this.folder, 'data'));
  }

  /**
   * PostgreSQL will not run as root, and another user may be unable to reach the folder through its
   * parents. So it inherits the open folder, and names it by that descriptor.
   */
  private async run(program: string, args: (folder: string) => string[]): Promise<void> {
    const descriptor = fs.openSync(this.folder, 'r');
    const at = this.owner && process.platform === 'linux' ? '/proc/self/fd/3' : this.folder;
    const child = spawn(join(this.programs, program), args(at), {
      ...this.owner,
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
      stdio: ['ignore', 'ignore', 'pipe', descriptor],
      detached: true,
    });
    fs.closeSync(descriptor);
    let errors = '';
    child.stderr?.on('data', (chunk: Buffer) => (errors += chunk.toString()));
    const [code] = (await once(child, 'exit')) as [number | null];
    if (code !== 0) {
      throw new StartupError(
        `PostgreSQL's ${program} failed. ${errors}${this.read('log')?.slice(-1000) ?? ''}`,
      );
    }
  }

  private read(name: string): string | undefined {
    const path = join(this.folder, name);
    return fs.existsSync(path) ? fs.readFileSync(path, 'utf8').trim() : undefined;
  }
}

function unprivilegedUser(): { uid: number; gid: number } {
  const name = ['postgres', 'nobody'].find((each) => output('id', ['-u', each]) !== '');
  if (!name)
    throw new StartupError(
      'PostgreSQL will not run as root, and there is no user postgres or nobody.',
    );
  return { uid: Number(output('id', ['-u', name])), gid: Number(output('id', ['-g', name])) };
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
