import { randomBytes } from 'node:crypto';
import { createDatabase } from '../support/database.js';
import { times } from '../support/eventually.js';
import { payonce } from '../support/process.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const anotherKey = randomBytes(32).toString('base64');

test('serve refuses pending migrations, which several runs of migrate at once apply once', async () => {
  const database = await createDatabase('template0');
  system.onStop(() => database.drop());
  const env = { ...system.env, DATABASE_URL: database.url };
  expect(await payonce(['serve'], env)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/payonce migrate/),
  });

  const runs = await times(3, () => payonce(['migrate'], env));
  expect(runs.map(({ code, stdout }) => `${code} ${stdout.split(' ')[0]}`).sort()).toEqual([
    '0 Applied',
    '0 The',
    '0 The',
  ]);
});

test.each([
  [{ PAYONCE_SECRET_KEY: '' }, /PAYONCE_SECRET_KEY is not set/],
  [{ PAYONCE_SECRET_KEY: 'short' }, /32 bytes/],
  [{ PAYONCE_SECRET_KEY: anotherKey }, /not the key/],
  [{ DATABASE_URL: 'mysql://127.0.0.1:0/shop' }, /not a PostgreSQL address/],
  [{ PAYONCE_REPLAY_TTL: '30' }, /PAYONCE_REPLAY_TTL must be a duration/],
])('serve refuses to start, naming the cause (%#)', async (env, cause) => {
  const { code, stderr } = await payonce(['serve'], { ...system.env, ...env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('a port that is taken is named by its setting, and no job is cut off', async () => {
  const env = { ...system.env, PAYONCE_ADMIN_PORT: new URL(system.url).port };
  expect(await payonce(['serve'], env)).toEqual({
    code: 1,
    stdout: expect.not.stringContaining('"error"'),
    stderr: expect.stringMatching(/in use. Set PAYONCE_ADMIN_PORT to another.\n$/),
  });
});

test('an earlier secret key may follow the current one', async () => {
  const shop = await system.shop();
  system.env.PAYONCE_SECRET_KEY = `${anotherKey},${system.env.PAYONCE_SECRET_KEY}`;
  const renewed = await system.spawn({ roles: 'api' });
  await shop.at(renewed).paid();
});

test('operators create prints a key that works', async () => {
  const { stdout } = await system.run(
    'operators',
    'create',
    '야간 당직',
    '--role',
    'viewer',
    '--json',
  );
  const { api_key, ...operator } = JSON.parse(stdout);
  expect(operator).toEqual({
    id: expect.stringMatching(/^opr_/),
    name: '야간 당직',
    role: 'viewer',
  });
  const { body } = await system.admin.get('/admin/me').set('Authorization', `Bearer ${api_key}`);
  expect(body).toEqual(operator);
});

test.each([
  ['migrate', { applied: [] }],
  ['secrets rotate', { secrets: expect.any(Number) }],
  ['restored', { open_operations: 0 }],
])('%s --json prints its result and nothing else', async (command, result) => {
  const { code, stdout } = await system.run(...command.split(' '), '--json');
  expect([code, JSON.parse(stdout)]).toEqual([0, result]);
});

test('a worker serves health and metrics, and nothing else', async () => {
  const admin = system.admin.at(await system.spawn({ roles: 'worker' }));
  await admin.get('/health/ready').expect(200);
  expect((await admin.get('/metrics').expect(200)).text).toMatch(
    /^payonce_http_request_seconds_count/m,
  );
  await admin.get('/admin/payments').expect(404);
});

test('the API reference loads nothing from outside', async () => {
  const { text } = await system.admin.get('/docs').expect(200);
  const links = [...text.matchAll(/(?:src|href)=["']([^"'#]+)/g)].map(
    ([, link]) => new URL(link, `${system.url}/docs`),
  );
  expect(links.length).toBeGreaterThan(0);
  for (const link of links) {
    expect(link.origin).toBe(system.url);
    await system.admin.get(link.pathname).expect(200);
  }
});
