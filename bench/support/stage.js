import { execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { PrivateCluster } from '../../dist/src/cli/dev/private-cluster.js';
import { install } from '../../test/support/install.js';

const PAYONCE = 'dist/src/cli/main.js';

/** A private PostgreSQL with its default settings, and the processes that a benchmark starts on it. */
export class Stage {
  folder = mkdtempSync(join(tmpdir(), 'payonce-bench-'));
  cluster = new PrivateCluster(join(this.folder, 'postgres'));
  children = new Set();

  /** Runs `work`, and cleans up however it ends. */
  static async run(work) {
    const stage = new Stage();
    const abandon = (cause) => {
      console.error(cause);
      stage.close().finally(() => process.exit(1));
    };
    process.once('SIGINT', abandon).once('uncaughtException', abandon);
    try {
      const settings = Object.fromEntries(new URLSearchParams(process.env.BENCH_POSTGRES));
      stage.url = await stage.cluster.start({ settings });
      const [{ server_version }] = await stage.query(stage.url, 'SHOW server_version');
      const machine = `${cpus().length} × ${cpus()[0].model}`;
      console.log(`${machine}, Node ${process.version}, PostgreSQL ${server_version}\n`);
      await work(stage);
    } finally {
      process.off('SIGINT', abandon).off('uncaughtException', abandon);
      await stage.close();
    }
  }

  async query(url, sql, values) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }

  /** Waits until a condition in SQL holds. */
  async until(url, condition) {
    const giveUpAt = Date.now() + 15 * 60_000;
    while (!(await this.query(url, `SELECT ${condition} AS holds`))[0].holds) {
      if (Date.now() > giveUpAt) throw new Error(`Gave up waiting for: ${condition}`);
      await sleep(250);
    }
  }

  async database() {
    const name = `bench_${randomBytes(4).toString('hex')}`;
    await this.query(this.url, `CREATE DATABASE ${name}`);
    return Object.assign(new URL(this.url), { pathname: name }).href;
  }

  /** Starts a Node program, with its output going to a file, and waits until it says that it listens. */
  async node(args, env = {}) {
    const log = join(this.folder, `${randomUUID()}.log`);
    const child = spawn(process.execPath, args, {
      env: { PATH: process.env.PATH, ...env },
      stdio: ['ignore', openSync(log, 'w'), 'inherit'],
    });
    const stop = this.own(child);
    while (child.exitCode === null) {
      const url = /"url":"([^"]+)".*"listening"/.exec(readFileSync(log, 'utf8'))?.[1];
      if (url) return { url, pid: child.pid, stop };
      await sleep(20);
    }
    throw new Error(`${args.join(' ')} ended before it listened.`);
  }

  /** Makes a child process end with the stage. Gives a function that ends it sooner. */
  own(child) {
    const exited = once(child, 'exit');
    const stop = (signal = 'SIGTERM') => {
      this.children.delete(stop);
      child.kill(signal);
      return exited;
    };
    this.children.add(stop);
    return stop;
  }

  /** A Redis that keeps nothing on disk. */
  redis(port) {
    const args = ['--port', port, '--bind', '127.0.0.1', '--save', '', '--dir', this.folder];
    const child = spawn(install('redis-server'), args, { stdio: 'ignore' });
    return { url: `redis://127.0.0.1:${port}`, pid: child.pid, stop: this.own(child) };
  }

  /** A migrated database, and a way to serve it with default settings and to call it as an admin. */
  async payonce() {
    const env = {
      DATABASE_URL: await this.database(),
      PAYONCE_SECRET_KEY: randomBytes(32).toString('base64'),
      PORT: '0',
    };
    const command = (...args) => execFileSync(process.execPath, [PAYONCE, ...args], { env });
    command('migrate');
    const adminKey = JSON.parse(
      command('operators', 'create', 'bench', '--role', 'admin', '--json'),
    ).api_key;

    const serve = async (roles, more = {}) => {
      const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? [];
      const server = await this.node([...flags, PAYONCE, 'serve', '--roles', roles], {
        ...env,
        ...more,
      });
      const call = (key, method, path, body) => callJson(server.url + path, key, method, body);
      const merchant = async (settings, more = {}) => {
        const { id, api_key: key } = await call(adminKey, 'POST', '/admin/merchants', {
          name: 'Shop',
        });
        const body = {
          name: 'main',
          rail: 'http',
          settings: { token: 'token', ...settings },
          ...more,
        };
        const connection = await call(adminKey, 'POST', `/admin/merchants/${id}/connections`, body);
        return { id, key, connection };
      };
      return { ...server, call, merchant };
    };
    return { databaseUrl: env.DATABASE_URL, adminKey, serve, command };
  }

  async close() {
    await Promise.all([...this.children].map((stop) => stop('SIGKILL')));
    await this.cluster.stop('immediate');
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export function peakMegabytes(pid) {
  const [, kilobytes] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return Math.round(kilobytes / 1024);
}

async function callJson(url, key, method, body) {
  const headers = {
    Authorization: `Bearer ${key}`,
    'Content-Type': 'application/json',
    'Idempotency-Key': randomUUID(),
  };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${url}: ${await response.text()}`);
  return response.json();
}
