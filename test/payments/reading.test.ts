import { eventually, signal, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

// The first look-up is an hour away, so any that a test sees was prompted.
const system = useSystem({ env: { PAYONCE_DB_POOL: '2', PAYONCE_RETRY_BASE: '1h' } });
const ORDER = { amount: '1000', currency: 'USD' };
const ids = ({ data }) => data.map(({ id }) => id);

async function pendingPayment(shop) {
  shop.provider.onSend = (apply) =>
    apply({ status: 'pending', next_action: { type: 'redirect', url: 'https://bank.example' } });
  return (await shop.post('/payments', ORDER).set('Prefer', 'wait=30').expect(201)).body;
}

describe('Prefer: wait', () => {
  test('answers with the outcome, on a replay too, and leaves the stored answer alone', async () => {
    const shop = await system.shop();
    const waited = () =>
      shop.post('/payments', ORDER, 'k').set('Prefer', 'respond-async, wait=30').expect(201);
    expect((await waited()).body.status).toBe('completed');
    expect((await waited().expect('Idempotent-Replayed', 'true')).body.status).toBe('completed');
    expect((await shop.post('/payments', ORDER, 'k')).body.status).toBe('accepted');
  });

  test('answers as soon as the buyer has something to do', async () => {
    expect(await pendingPayment(await system.shop())).toMatchObject({
      status: 'processing',
      next_action: { type: 'redirect' },
    });
  });

  test('answers with the state as it is when the time is up', async () => {
    const shop = await system.shop();
    await system.admin.pause(shop.connection);
    expect(
      (await shop.post('/payments', ORDER).set('Prefer', 'wait=1').expect(201)).body.status,
    ).toBe('accepted');
  });

  test("holds no connection, and hears of another process's work", async () => {
    const shop = (await system.shop()).at(await system.spawn({ roles: 'api' }));
    const release = signal();
    shop.provider.onSend = (apply) => release.fired.then(() => apply());
    const waiting = times(50, () => shop.post('/payments', ORDER).set('Prefer', 'wait=30'));
    await eventually(() => expect(shop.provider.sends).toHaveLength(50));
    await shop.get('/payments').expect(200);
    release.fire();
    expect((await waiting).map(({ body }) => body.status)).toEqual(Array(50).fill('completed'));
  });
});

describe('a look-up is prompted', () => {
  test('by after_version, which waits for what it finds', async () => {
    const shop = await system.shop();
    const payment = await pendingPayment(shop);
    shop.provider.update(payment, { status: 'completed' });
    const { body } = await shop
      .get(`/payments/${payment.id}`, { after_version: payment.version })
      .set('Prefer', 'wait=30');
    expect(body).toMatchObject({ status: 'completed', next_action: null });
  });

  test("by a provider's notice, whose own word counts for nothing", async () => {
    const shop = await system.shop();
    const payment = await pendingPayment(shop);
    const notify = () =>
      shop
        .post(new URL(shop.connection.notice_url).pathname, { id: payment.id, status: 'completed' })
        .expect(200);
    await notify();
    await eventually(() => expect(shop.provider.lookUps).toHaveLength(1));
    expect((await shop.current(payment)).status).toBe('processing');

    shop.provider.update(payment, { status: 'completed' });
    await notify();
    await shop.reaches(payment, 'completed');
    await shop.post('/notices/guess', { id: payment.id }).expect(404);
  });

  test('once more, when the prompt comes while one is under way', async () => {
    const shop = await system.shop();
    const payment = await pendingPayment(shop);
    shop.provider.onLookUp = async (answer) => {
      const outdated = structuredClone(answer());
      shop.provider.onLookUp = (normal) => normal();
      shop.provider.update(payment, { status: 'completed' });
      await system.admin.act(payment, 'recheck');
      return outdated;
    };
    await system.admin.act(payment, 'recheck').expect(200);
    await shop.reaches(payment, 'completed');
  });
});

test('prompted look-ups spend no budget, and do not put off the scheduled one', async () => {
  const shop = await system.shop();
  Object.assign(shop.provider, { onSend: () => [500, {}], onLookUp: () => [500, {}] });
  let payment = await shop.reaches(await shop.pay(), 'unknown');
  for (let count = 0; count < 6; count += 1) {
    const wait = shop.get(`/payments/${payment.id}`, { after_version: payment.version });
    payment = (await wait.set('Prefer', 'wait=30')).body;
  }
  const { next_step } = await system.admin.read(`/admin/payments/${payment.id}/timeline`);
  expect(Date.parse(next_step.at)).toBeLessThan(Date.now() + 3_700_000);
  expect(await system.admin.openCases({ payment_id: payment.id })).toEqual([]);
});

test('what the rail showed to a refused resolution still bars the next one', async () => {
  const shop = await system.shop({ settings: { timeout_ms: 2000 } });
  shop.provider.onSend = (apply) => apply() && [500, {}];
  const payment = await shop.reaches(await shop.pay(), 'unknown');
  shop.provider.onLookUp = (answer) => (shop.provider.lookUps.length === 1 ? answer() : [500, {}]);
  for (let count = 0; count < 2; count += 1) {
    const { body } = await system.admin.act(payment, 'resolve', { outcome: 'failed' }).expect(409);
    expect(body.detail).toMatch(/shows it completed/);
  }
});

test('a list pages from newest to oldest, and filters by time', async () => {
  const shop = await system.shop();
  const made = [];
  for (let count = 0; count < 4; count += 1) made.unshift(await shop.paid());
  const first = await shop.read('/payments', { limit: 2 });
  const second = await shop.read('/payments', { limit: 2, cursor: first.next_cursor });
  expect([...ids(first), ...ids(second), second.next_cursor]).toEqual([
    ...ids({ data: made }),
    null,
  ]);
  expect(
    ids(await shop.read('/payments', { from: made[2].created_at, to: made[0].created_at })),
  ).toEqual([made[1].id, made[2].id]);
});

test('an operator finds a payment by anything that names it or its refund', async () => {
  const shop = await system.shop();
  const accepted = await shop.post(
    '/payments',
    { amount: 77, currency: 'USD', reference: '주문-1' },
    'find me',
  );
  const payment = await shop.reaches(accepted.body, 'completed');
  const refund = (await shop.post(`/payments/${payment.id}/refunds`, { amount: 1 }, 'refund key'))
    .body;
  const { attempt_id } = (await system.admin.timeline(payment)).find(
    ({ kind }) => kind === 'attempt',
  );

  for (const [q, matched] of [
    [` ${payment.id} `, 'id'],
    [refund.id, 'id'],
    ['find me', 'idempotency_key'],
    ['refund key', 'idempotency_key'],
    ['주문-1', 'reference'],
    [payment.provider_id, 'provider_id'],
    [accepted.headers['request-id'], 'request_id'],
    [attempt_id, 'attempt_id'],
  ]) {
    const { data } = await system.admin.read('/admin/search', { q });
    expect(data).toMatchObject([{ payment_id: payment.id, merchant_id: shop.id, matched }]);
  }
  expect((await system.admin.read('/admin/search', { q: '%' })).data).toEqual([]);
  expect(ids(await system.admin.read('/admin/payments', { amount: 77, currency: 'usd' }))).toEqual([
    payment.id,
  ]);
  expect(
    ids(await system.admin.read('/admin/payments', { merchant_id: shop.id, last_four: '4242' })),
  ).toEqual([]);
});
