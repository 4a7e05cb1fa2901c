// Finds a PostgreSQL server, and makes the migrated template that each suite's database is cloned from.
// It also writes the API reference, which the suites check their answers against.
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { PrivateCluster } from '../../dist/src/cli/dev/private-cluster.js';

const MAX_CONNECTIONS = 300;

async function findServer() {
  if (process.env.TEST_DATABASE_URL) {
    return { where: 'TEST_DATABASE_URL', url: process.env.TEST_DATABASE_URL, stop: async () => {} };
  }
  if (spawnSync('docker', ['info'], { timeout: 10_000 }).status === 0) {
    const { PostgreSqlContainer } = await import('@testcontainers/postgresql');
    const container = await new PostgreSqlContainer('postgres:17')
      .withCommand(['postgres', '-c', `max_connections=${MAX_CONNECTIONS}`])
      .start();
    return {
      where: 'Testcontainers',
      url: container.getConnectionUri(),
      stop: () => container.stop(),
    };
  }
  const folder = mkdtempSync(join(tmpdir(), 'payonce-test-'));
  const cluster = new PrivateCluster(folder);
  const url = await cluster.start({ settings: { max_connections: MAX_CONNECTIONS } });
  const stop = async () => {
    await cluster.stop('immediate');
    rmSync(folder, { recursive: true });
  };
  return { where: 'a private cluster', url, stop };
}

async function run(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(sql).finally(() => client.end());
}

export default async function setUp() {
  const server = await findServer();
  console.error(`\nPostgreSQL: ${server.where}`);
  const template = `payonce_test_${randomBytes(4).toString('hex')}`;
  const referenceFile = join(tmpdir(), `${template}.json`);
  globalThis.stopPostgres = async () => {
    rmSync(referenceFile, { force: true });
    await run(server.url, `DROP DATABASE IF EXISTS ${template}`).finally(server.stop);
  };
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => server.stop().finally(() => process.exit(1)));
  }

  try {
    await run(server.url, `CREATE DATABASE ${template} TEMPLATE template0 ENCODING 'UTF8'`);
    const DATABASE_URL = Object.assign(new URL(server.url), { pathname: template }).href;
    const payonce = (...args) =>
      execFileSync(process.execPath, ['dist/src/cli/main.js', ...args], { env: { DATABASE_URL } });
    payonce('migrate');
    execFileSync(process.execPath, ['test/support/write-reference.js', referenceFile]);
    const admin = JSON.parse(payonce('operators', 'create', 'root', '--role', 'admin', '--json'));
    process.env.PAYONCE_TEST = JSON.stringify({
      url: server.url,
      template,
      referenceFile,
      adminKey: admin.api_key,
    });
  } catch (error) {
    await globalThis.stopPostgres();
    throw error;
  }
}
