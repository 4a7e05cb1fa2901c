import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../src/cli/dev/private-cluster.js';
import { shares } from '../../src/outbox/shares.js';
import { FRESH_MS } from '../../src/platform/cache-stamp.js';
import { connect } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { HANG_UP } from '../support/http-server.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

test('the admin port serves the operator routes, and the main port then does not', async () => {
  const port = await freePort();
  const main = await system.spawn({ roles: 'api', env: { PAYONCE_ADMIN_PORT: String(port) } });
  const admin = { url: `http://127.0.0.1:${port}` };
  const shop = await system.shop();
  const statuses = (caller, path) =>
    Promise.all([main, admin].map(async (at) => (await caller.at(at).get(path)).status));

  for (const path of ['/admin/payments', '/ADMIN/payments', '/metrics', '/Metrics/']) {
    expect(await statuses(system.admin, path)).toEqual([404, 200]);
  }
  expect(await statuses(shop, '/payments')).toEqual([200, 404]);
  expect(await statuses(shop, '/health/ready')).toEqual([200, 200]);
  expect(await main.stop('SIGTERM')).toBe(0);
});

test('the metrics show what should page someone, under the names that the alert rules use', async () => {
  const shop = await system.shop();
  Object.assign(shop.provider, { onSend: () => HANG_UP, onLookUp: () => [501, {}] });
  await system.admin.caseOpens({ payment_id: (await shop.pay()).id });

  const { text } = await system.admin.get('/metrics').expect(200);
  expect(text).toMatch(/^payonce_unknown_operations 1$/m);
  expect(text).toMatch(/^payonce_open_cases\{kind="outcome_unknown"\} 1$/m);
  expect(text).toMatch(/^payonce_outbox_lag_seconds\{topic="operation"\} /m);
  expect(text).toMatch(/^payonce_rail_observations_total\{rail="http",result="unclear"\} 1$/m);
  for (const name of readFileSync('deploy/alerts.yml', 'utf8').match(/payonce_\w+/g)) {
    expect(text).toContain(`# TYPE ${name.replace(/_(bucket|count)$/, '')} `);
  }
});

test('a pause made on one process stops a payment that another accepts straight after', async () => {
  const other = await system.spawn({ roles: 'api' });
  const shop = await system.shop();
  await shop.reaches(await shop.pay(), 'completed');

  await system.admin.at(other).pause(shop.connection);
  const payment = await shop.pay();
  await eventually(async () => {
    const { next_step } = await system.admin.read(`/admin/payments/${payment.id}/timeline`);
    expect(Date.parse(next_step.at)).toBeGreaterThan(Date.now() + 5_000);
  });
  expect(shop.provider.sends).toHaveLength(1);

  await system.admin.at(other).pause(shop.connection, false);
  await shop.reaches(payment, 'completed');
  expect(await other.stop('SIGTERM')).toBe(0);
});

test('a running process forgets an edit of a connection that a restore has lost', async () => {
  const shop = await system.shop();
  await system.admin.pause(shop.connection, false);
  await shop.paid();
  await system.database.query('UPDATE connections SET revision = 1 WHERE id = $1', [
    shop.connection.id,
  ]);
  await system.run('restored');
  expect(shop.provider.effects(await shop.paid())).toHaveLength(1);
});

test('a running process forgets an API key that a restore has lost', async () => {
  const shop = await system.merchant();
  const [{ stamp }] = await system.database.query('SELECT stamp FROM cache_stamp');
  const key = await system.admin.create(`/admin/merchants/${shop.id}/keys`);
  shop.key = key.api_key;
  // Without triggers, as when the files are put back.
  const unseen = (sql) => system.database.query(`SET session_replication_role = replica; ${sql}`);
  await sleep(FRESH_MS);
  await shop.get('/payments').expect(200);
  await unseen(
    `DELETE FROM api_keys WHERE id = '${key.id}'; UPDATE cache_stamp SET stamp = '${stamp}'`,
  );
  await eventually(() => shop.get('/payments').expect(401), 10_000);
});

test('however many lanes hang, another still gets a place', () => {
  const byLane = new Map();
  const load = () => ({
    byLane,
    total: [...byLane.values()].reduce((sum, count) => sum + count, 0),
  });
  const hanging = new Set(Array.from({ length: 50 }, (_, index) => `lane-${index}`));
  for (let wanted; (wanted = shares(hanging, load(), () => 1024)).size > 0;) {
    for (const [lane, count] of wanted) byLane.set(lane, (byLane.get(lane) ?? 0) + count);
  }
  expect(shares(new Set(['healthy']), load(), () => 1024).get('healthy')).toBeGreaterThan(50);
});

test('while the database is stalled, new requests are refused instead of piling up', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  const blocker = await connect(system.database.url);
  await blocker.query('BEGIN; LOCK operations');
  const waiting = [];
  const refusal = await eventually(() => {
    waiting.push(shop.get(`/payments/${payment.id}`).then((answer) => answer));
    return Promise.race([waiting.at(-1), new Promise((_, reject) => setTimeout(reject, 200))]);
  });
  await blocker.end();
  await Promise.all(waiting);
  expect([refusal.status, refusal.body.code, refusal.headers['retry-after']]).toEqual([
    503,
    'overloaded',
    '1',
  ]);
  await shop.paid();
});

test('secrets rotate leaves nothing under the old key, which cannot be dropped before', async () => {
  const shop = await system.shop();
  await shop.create('/webhook-endpoints', {
    url: 'https://shop.example/hooks',
    event_types: ['refund.failed'],
  });
  const first = await system.admin.post('/admin/merchants', { name: 'A' }, 'sealed').expect(201);
  const [oldKey, newKey] = [system.env.PAYONCE_SECRET_KEY, randomBytes(32).toString('base64')];
  const [{ id: oldId }] = await system.database.query(
    'SELECT secret_key_ids[1] AS id FROM installation',
  );
  await system.server.stop('SIGTERM');

  system.env.PAYONCE_SECRET_KEY = newKey;
  expect(await system.run('secrets', 'rotate')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/earlier key/),
  });
  system.env.PAYONCE_SECRET_KEY = `${newKey},${oldKey}`;
  expect(await system.run('secrets', 'rotate')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^[1-9]/),
  });
  for (const { tablename } of await system.database.query(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`,
  )) {
    expect(
      await system.database.query(`SELECT t::text FROM ${tablename} t WHERE t::text LIKE $1`, [
        `%v1.${oldId}.%`,
      ]),
    ).toEqual([]);
  }

  system.env.PAYONCE_SECRET_KEY = oldKey;
  expect(await system.run('serve')).toMatchObject({ code: 1 });
  system.env.PAYONCE_SECRET_KEY = newKey;
  await system.spawn();
  await shop.paid();
  expect((await system.admin.post('/admin/merchants', { name: 'A' }, 'sealed')).text).toBe(
    first.text,
  );
});
