import { mkdtempSync, rmSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, PrivateCluster } from '../../src/cli/dev/private-cluster.js';
import { createDatabase, query } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { payonce } from '../support/process.js';
import { System } from '../support/system.js';

const ORDER = { amount: '1000', currency: 'USD' };
const PAYOUTS = {
  limits: { USD: { daily_total: '100000', approval_above: '5000' } },
  settings: { timeout_ms: 2000 },
};

let system;
beforeEach(() => (system = new System()));
afterEach(() => system.stop());

/** Starts the system on a cluster that it may crash, copy and restore. */
async function onOwnCluster() {
  const folder = mkdtempSync(join(tmpdir(), 'payonce-test-'));
  const cluster = new PrivateCluster(folder);
  const port = await freePort();
  system.onStop(() => cluster.stop('immediate').then(() => rmSync(folder, { recursive: true })));
  const url = await cluster.start({ port });
  await payonce(['migrate'], { DATABASE_URL: url });
  const { stdout } = await payonce(['operators', 'create', 'root', '--role', 'admin', '--json'], {
    DATABASE_URL: url,
  });
  system.admin.key = JSON.parse(stdout).api_key;
  await system.start({ database: { url, query: (...args) => query(url, ...args) } });
  return { folder, stop: (mode) => cluster.stop(mode), start: () => cluster.start({ port }) };
}

/** Accepts payouts that nothing has sent yet, and backs the database up. Then they are sent. */
async function payOutAfterBackup(shop) {
  const [sent, approved, unsent] = await Promise.all(
    [1000, 6000, 7000].map((amount) => shop.pay({ kind: 'payout', amount })),
  );
  await system.server.stop('SIGTERM');
  const backup = await createDatabase(system.database.name);
  system.onStop(() => backup.drop());

  await system.spawn();
  await system.admin.act(approved, 'approve').expect(200);
  await Promise.all([sent, approved].map((payout) => shop.reaches(payout, 'completed')));
  await system.server.stop('SIGTERM');
  system.env.DATABASE_URL = backup.url;
  return { sent, approved, unsent };
}

test('when PostgreSQL crashes under load, the process lives, answers 503 and loses nothing', async () => {
  const postgres = await onOwnCluster();
  const shop = await system.shop({ settings: { timeout_ms: 3000 } });
  const statuses = [];
  let recovered = false;
  const clients = times(10, async (client) => {
    const accepted = [];
    while (!recovered && accepted.length < 500) {
      const payment = await eventually(async () => {
        const { status, body, headers } = await shop.post(
          '/payments',
          ORDER,
          `${client}-${accepted.length}`,
        );
        statuses.push(
          status === 503 && headers['retry-after'] && body.retryable ? 'try again' : status,
        );
        expect(status).toBe(201);
        return body;
      });
      accepted.push(payment);
    }
    return accepted;
  });

  await eventually(() => expect(statuses.length).toBeGreaterThan(30));
  await postgres.stop('immediate');
  await eventually(() => expect(statuses).toContain('try again'));
  await shop.get('/health/live').expect(200);
  await shop.get('/health/ready').expect(503);
  await postgres.start();
  recovered = true;

  const accepted = (await clients).flat();
  for (const payment of accepted) await shop.reaches(payment, 'completed');
  expect(new Set(statuses)).toEqual(new Set([201, 'try again']));
  expect(shop.provider.book.map(({ id }) => id).sort()).toEqual(
    accepted.map(({ id }) => id).sort(),
  );
});

test('after a commit whose answer is lost, the caller gets a 503 and the worker sends nothing', async () => {
  const database = await createDatabase();
  system.onStop(() => database.drop());
  const target = new URL(database.url);
  // Each of these, once it has been passed on to PostgreSQL, costs its connection the answer.
  const doomed = new Set(['doomed-key', 'att_']);
  const proxy = createServer((client) => {
    const server = connect(target.port, target.hostname);
    let deaf = false;
    client.on('data', (bytes) => {
      for (const text of doomed) deaf ||= bytes.includes(text) && doomed.delete(text);
      server.write(bytes);
    });
    server.on('data', (bytes) => (deaf ? client.destroy() : client.write(bytes)));
    for (const socket of [client, server])
      socket.on('error', () => {}).on('close', () => [client.end(), server.end()]);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  system.onStop(() => proxy.close());
  const url = Object.assign(new URL(target), { host: `127.0.0.1:${proxy.address().port}` }).href;
  await system.start({ database: { ...database, url } });
  const shop = await system.shop({ settings: { timeout_ms: 2000 } });

  await shop.post('/payments', ORDER, 'doomed-key').expect(503);
  const { body: payment } = await shop.post('/payments', ORDER, 'doomed-key').expect(201);
  await shop.reaches(payment, 'completed');
  const attempts = (await system.admin.timeline(payment)).filter(({ kind }) => kind === 'attempt');
  expect([doomed.size, attempts.length, shop.provider.sends.length]).toEqual([0, 2, 1]);
});

describe('a backup from before a payout was sent', () => {
  test('restored as another database is noticed, and nothing is sent again or canceled', async () => {
    await system.start({ roles: 'api' });
    const shop = await system.shop(PAYOUTS);
    const { sent, approved, unsent } = await payOutAfterBackup(shop);

    await system.spawn({ roles: 'api' });
    await shop.post(`/payments/${sent.id}/cancel`).expect(409);
    await system.admin.act(approved, 'reject').expect(409);
    await system.spawn({ roles: 'worker' });
    await Promise.all([sent, approved].map((payout) => shop.reaches(payout, 'completed')));
    await eventually(() => system.admin.act(unsent, 'reject').expect(200));
    expect(shop.provider.sends).toHaveLength(2);
  });

  test('pauses a connection on which no look-up can tell', async () => {
    await system.start({ roles: 'api' });
    const shop = await system.shop(PAYOUTS);
    const { sent } = await payOutAfterBackup(shop);
    shop.provider.onLookUp = () => [501, {}];

    await system.spawn();
    await system.admin.caseOpens({ connection_id: shop.connection.id, kind: 'connection_fault' });
    await shop.reaches(sent, 'unknown');
    expect((await system.admin.read(`/admin/connections/${shop.connection.id}`)).paused).toBe(true);
    expect(shop.provider.sends).toHaveLength(2);
  });

  test('restored in place from a copy of the files is covered by `payonce restored`', async () => {
    const postgres = await onOwnCluster();
    const shop = await system.shop(PAYOUTS);
    await system.admin.pause(shop.connection);
    const payout = await shop.pay({ kind: 'payout' });
    const [data, copy] = ['data', 'copy'].map((name) => join(postgres.folder, name));
    await postgres.stop();
    execFileSync('cp', ['-a', data, copy]);
    await postgres.start();
    await eventually(() => system.admin.pause(shop.connection, false));
    await shop.reaches(payout, 'completed');

    await system.server.stop('SIGTERM');
    await postgres.stop();
    rmSync(data, { recursive: true });
    execFileSync('mv', [copy, data]);
    await postgres.start();
    expect((await system.run('restored')).stdout).toMatch(/^1 open operation/);
    await system.spawn();
    await system.admin.pause(shop.connection, false);
    await shop.reaches(payout, 'completed');
    expect(shop.provider.sends).toHaveLength(1);
  });
});
