import { Api } from '../support/api.js';
import { eventually, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

test('every route but the public ones refuses a request without a key, or with the other kind', async () => {
  const { paths } = await system.admin.read('/openapi.json');
  const shop = await system.shop();
  const nobody = new Api(() => system.url, 'pomk_unknown');
  for (const [path, methods] of Object.entries(paths)) {
    if (/^\/(health|notices|console)/.test(path)) continue;
    const outsider = /^\/(admin|metrics)/.test(path) ? shop : system.admin;
    for (const method of Object.keys(methods)) {
      const answers = await Promise.all(
        [nobody, outsider].map((caller) => caller.call(method, path)),
      );
      expect([path, ...answers.map(({ status }) => status)]).toEqual([path, 401, 401]);
    }
  }
});

test('a viewer can change nothing, and an operator cannot manage accounts', async () => {
  const { paths } = await system.admin.read('/openapi.json');
  const viewer = await system.operator('viewer');
  for (const [path, methods] of Object.entries(paths).filter(([path]) =>
    path.startsWith('/admin'),
  )) {
    for (const method of Object.keys(methods).filter((each) => each !== 'get')) {
      expect([path, (await viewer.call(method, path)).status]).toEqual([path, 403]);
    }
  }
  const operator = await system.operator('operator');
  const { connection } = await system.shop();
  await viewer.get('/admin/payments').expect(200);
  await operator.post('/admin/merchants', { name: 'A' }).expect(403);
  await operator.patch(`/admin/connections/${connection.id}`, { limits: {} }).expect(403);
  await operator.pause(connection);
});

test("a merchant never sees another's payment, with or without filters", async () => {
  const [shop, other] = await times(2, () => system.shop());
  const payment = (
    await shop.post('/payments', { amount: 5, currency: 'USD', reference: 'r', customer: 'c' }, 'k')
  ).body;
  await shop.reaches(payment, 'completed');
  const refund = await shop.refund(payment, 1);

  const path = `/payments/${payment.id}`;
  const attempts = () => [
    other.get(path),
    other.get(`${path}/refunds`),
    other.get(`/refunds/${refund.id}`),
    other.post(`${path}/cancel`),
    other.post(`${path}/refunds`, { amount: 1 }),
  ];
  // The owner asks at the same moment, so that the two share batches.
  const [theirs] = await Promise.all([
    times(10, () => Promise.all(attempts())),
    times(50, () => shop.get(path).expect(200)),
  ]);
  expect(new Set(theirs.flat().map(({ status }) => status))).toEqual(new Set([404]));
  for (const filter of [
    {},
    { reference: 'r' },
    { customer: 'c' },
    { idempotency_key: 'k' },
    { status: 'completed' },
  ]) {
    expect((await other.read('/payments', filter)).data).toEqual([]);
    expect((await shop.read('/payments', filter)).data).toHaveLength(1);
  }
});

test('a revoked key is refused by every process as soon as the revocation is answered', async () => {
  const shop = await system.shop();
  const elsewhere = shop.at(await system.spawn({ roles: 'api' }));
  const [key] = (await system.admin.read(`/admin/merchants/${shop.id}/keys`)).data;
  await elsewhere.get('/payments').expect(200);
  await system.admin.post(`/admin/keys/${key.id}/revoke`).expect(200);
  await elsewhere.get('/payments').expect(401);
});

test('a merchant over its rate gets a 429, and others do not', async () => {
  const strict = await system.spawn({ roles: 'api', env: { PAYONCE_RATE_LIMIT: '1' } });
  const [greedy, modest] = await times(2, async () => (await system.shop()).at(strict));
  const refused = (await times(50, () => greedy.get('/payments'))).find(
    ({ status }) => status === 429,
  );
  expect([refused.body.code, refused.body.retryable, refused.headers['retry-after']]).toEqual([
    'rate_limited',
    true,
    '1',
  ]);
  await modest.get('/payments').expect(200);
});

test('no secret is in the database, the log, the audit log or an answer', async () => {
  const shop = await system.shop();
  shop.provider.onSend = () => [500, { echo: shop.provider.token }];
  const payment = await shop.reaches(await shop.pay(), 'unknown');
  const noticeToken = shop.connection.notice_url.split('/').at(-1);
  const notice = await shop.post(`/notices/${noticeToken}`, { id: payment.id }).expect(200);
  await eventually(() =>
    expect(system.server.log).toContainEqual(
      expect.objectContaining({ request_id: notice.headers['request-id'], status: 200 }),
    ),
  );

  const tables = await system.database.query(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`,
  );
  const rows = [];
  for (const { tablename } of tables)
    rows.push(await system.database.query(`SELECT t::text FROM ${tablename} t`));
  const stored = JSON.stringify(rows) + system.server.stdout;
  const shown = JSON.stringify([
    await system.admin.read(`/admin/connections/${shop.connection.id}`),
    await system.admin.read('/admin/audit'),
    await system.admin.timeline(payment),
  ]);
  for (const secret of [shop.key, system.admin.key, shop.provider.token, shop.provider.url]) {
    expect((stored + shown).includes(secret)).toBe(false);
  }
  expect(stored.includes(noticeToken)).toBe(false);
});

test("a connection's provider cannot be changed, but its token can", async () => {
  const shop = await system.shop();
  const change = (settings) =>
    system.admin.patch(`/admin/connections/${shop.connection.id}`, { settings });
  await change({ url: 'http://127.0.0.1:1' }).expect(400);
  shop.provider.token = 'another';
  await change({ token: 'another' }).expect(200);
  await shop.paid();

  shop.provider.token = 'of-another-tenant';
  shop.provider.latest.clear();
  expect((await change({ token: shop.provider.token }).expect(400)).body.detail).toMatch(
    /cannot see/,
  );
});
