import { connect } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { HANG_UP } from '../support/http-server.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const refund = (shop, { id }, body) => shop.post(`/payments/${id}/refunds`, body);

test('partial refunds run through the same states, up to the amount of the charge', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  const first = await refund(shop, payment, {
    amount: 400,
    reason: 'Damaged.',
    options: { a: 1 },
  }).expect(201);
  expect(first.headers.location).toBe(`/refunds/${first.body.id}`);
  expect(await shop.reaches(first.body, 'completed')).toMatchObject({
    payment_id: payment.id,
    reason: 'Damaged.',
  });
  expect(shop.provider.sends[1]).toMatchObject({
    kind: 'refund',
    refund_of: payment.id,
    amount: '400',
    options: { a: 1 },
  });

  expect((await refund(shop, payment, { amount: 601 }).expect(409)).body.code).toBe(
    'refund_exceeds_payment',
  );
  const second = await shop.reaches(await shop.refund(payment, 600), 'completed');
  const after = await shop.current(payment);
  expect(after).toMatchObject({
    status: 'completed',
    refunded_amount: '1000',
    refundable_amount: '0',
  });
  expect(after.version).toBeGreaterThan(payment.version);
  expect((await shop.read(`/payments/${payment.id}/refunds`)).data.map(({ id }) => id)).toEqual([
    second.id,
    first.body.id,
  ]);
  expect((await shop.read('/payments')).data).toEqual([after]);
  expect(
    (await system.admin.timeline(payment)).filter(({ kind }) => kind === 'acceptance'),
  ).toHaveLength(3);
});

test('of twenty refunds of 60 racing on a charge of 100, over two processes, one is accepted', async () => {
  const shop = await system.shop();
  const servers = [system.server, await system.spawn()];
  const payment = await shop.paid({ amount: 100 });
  const answers = await times(20, (index) =>
    refund(shop.at(servers[index % 2]), payment, { amount: 60 }),
  );
  expect(answers.map(({ body }) => body.code ?? 'accepted').sort()).toEqual([
    'accepted',
    ...Array(19).fill('refund_exceeds_payment'),
  ]);
});

test('a refund that races with a reversal of its charge is not accepted', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  const reverser = await connect(system.database.url);
  await reverser.query('BEGIN');
  await reverser.query('UPDATE operations SET reversed_amount = 500 WHERE id = $1', [payment.id]);

  // It has read the charge as whole by the time that it waits for the row.
  let answered = false;
  const answer = refund(shop, payment, { amount: 600 }).then(() => (answered = true));
  const waiting = `SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`;
  await eventually(async () =>
    expect(answered || (await reverser.query(waiting)).rowCount > 0).toBe(true),
  );
  await reverser.query('COMMIT').finally(() => reverser.end());
  await answer;
  expect((await shop.read(`/payments/${payment.id}/refunds`)).data).toEqual([]);
});

test('racing refunds that fit are all accepted', async () => {
  const shop = await system.shop();
  const payment = await shop.paid({ amount: 40 });
  await times(40, async () => shop.reaches(await shop.refund(payment, 1), 'completed'));
  expect((await shop.current(payment)).refunded_amount).toBe('40');
});

test('a refund whose reply is lost is made once', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  shop.provider.onSend = (apply) => apply() && HANG_UP;
  expect(
    shop.provider.effects(await shop.reaches(await shop.refund(payment, 400), 'completed')),
  ).toHaveLength(1);
});

test('a refund counts against the charge until it fails', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  shop.provider.onSend = (apply) => apply({ status: 'pending' });
  const pending = await shop.refund(payment, 1000, { reference: 'r' });
  expect(await shop.current(payment)).toMatchObject({
    refunded_amount: '0',
    refundable_amount: '0',
  });
  await refund(shop, payment, { amount: 1 }).expect(409);

  await shop.get(`/refunds/${pending.id}`, { after_version: 2 }).set('Prefer', 'wait=30');
  shop.provider.update(pending, { status: 'declined' });
  await shop.reaches(pending, 'failed');
  await refund(shop, payment, { amount: 1000, reference: 'r' }).expect(201);
});

test("a refund's reference is unique within its payment only", async () => {
  const shop = await system.shop();
  const [one, two] = await times(2, (index) => shop.paid({ reference: `order-${index}` }));
  const first = await shop.refund(one, 1, { reference: 'order-0' });
  const { body } = await refund(shop, one, { amount: 1, reference: 'order-0' }).expect(409);
  expect(body).toMatchObject({ code: 'duplicate_reference', resource_id: first.id });
  await refund(shop, two, { amount: 1, reference: 'order-0' }).expect(201);
});

test('only a completed charge is refundable', async () => {
  const shop = await system.shop({ limits: { USD: { daily_total: '1000' } } });
  const payout = await shop.paid({ kind: 'payout' });
  await system.admin.pause(shop.connection);
  for (const payment of [payout, await shop.pay()]) {
    expect((await refund(shop, payment, { amount: 1 }).expect(409)).body.code).toBe(
      'not_refundable',
    );
  }
});
