import { balanceOf, brokenChecks } from '../accounting/books.js';
import { eventually, signal, times } from '../support/eventually.js';
import { HANG_UP } from '../support/http-server.js';
import { useSystem } from '../support/system.js';
import {
  countByStatus,
  goSilent,
  manualEntriesOf,
  passDeadline,
  QUICK,
  quiet,
  stopPolling,
} from './situations.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const { admin } = system;
const close = (item) => admin.post(`/admin/cases/${item.id}/close`, { reason: 'Dealt with.' });

/** For each action: a payment that it applies to, its other fields, and its name in the audit log. */
const ACTIONS = {
  approve: [(shop) => shop.pay({ amount: '5001' }), {}, 'payments.approve'],
  reject: [(shop) => shop.pay({ amount: '5001' }), {}, 'payments.reject'],
  cancel: [(shop) => shop.pay({ amount: '5001' }), {}, 'payments.cancel'],
  recheck: [(shop) => shop.paid(), {}, 'payments.recheck'],
  refunds: [(shop) => shop.paid(), { amount: '100' }, 'refunds.create'],
  resolve: [
    async (shop) => (goSilent(shop), quiet(admin, shop, await shop.pay())),
    { outcome: 'completed' },
    'payments.resolve',
  ],
};

describe('the manual action', () => {
  test.concurrent.each(Object.keys(ACTIONS))(
    '%s needs an operator, a key and a reason, and is recorded once',
    async (action) => {
      const [prepare, fields, audited] = ACTIONS[action];
      const shop = await system.shop({
        settings: QUICK,
        limits: { USD: { approval_above: '5000' } },
      });
      const operator = await system.operator('operator', 'Night desk');
      const payment = await prepare(shop);
      const path = `/admin/payments/${payment.id}/${action}`;
      const reason = `Ticket 7: '); <b>확인</b>`;
      const body = { ...fields, reason };

      await shop.post(path, body).expect(401);
      await (await system.operator('viewer')).post(path, body).expect(403);
      await operator.post(path, body, null).expect(400);
      await operator.post(path, fields).expect(400);
      await operator.post(path, { ...body, actor: 'someone else' }).expect(400);
      await operator.post(path.replace(payment.id, `pay_${'0'.repeat(32)}`), body).expect(404);

      const answers = await times(5, () => operator.post(path, body, 'once'));
      expect(countByStatus(answers)).toEqual({ [action === 'refunds' ? 201 : 200]: 5 });
      expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
      await operator.post(path, { ...body, reason: 'Another.' }, 'once').expect(422);

      expect(await manualEntriesOf(admin, payment)).toMatchObject([
        { actor: 'Night desk', reason },
      ]);
      expect((await admin.read('/admin/audit', { operator_id: operator.id })).data).toMatchObject([
        { action: audited, actor: 'Night desk', reason, resource_id: answers[0].body.id },
      ]);
    },
  );
});

describe('canceling', () => {
  test('ends a payment or refund that was never sent', async () => {
    const shop = await system.shop();
    const charge = await shop.paid();
    await admin.pause(shop.connection);
    for (const unsent of [await shop.pay(), await shop.refund(charge, '1000')]) {
      expect((await admin.act(unsent, 'cancel').expect(200)).body.status).toBe('canceled');
    }
    await admin.pause(shop.connection, false);
    await shop.paid();

    expect(shop.provider.sends).toHaveLength(2);
    expect(await shop.current(charge)).toMatchObject({ refundable_amount: '1000' });
  });

  test('is refused once the payment may have reached the rail', async () => {
    const shop = await system.shop();
    const [arrived, answer] = [signal(), signal()];
    shop.provider.onSend = async (apply) => (arrived.fire(), await answer.fired, apply());
    const payment = await shop.pay();
    await arrived.fired;
    expect((await admin.act(payment, 'cancel').expect(409)).body.code).toBe('not_cancelable');
    answer.fire();
    await shop.reaches(payment, 'completed');
    await admin.act(payment, 'cancel').expect(409);
  });
});

test("operators' and the merchant's refunds share one cap", async () => {
  const shop = await system.shop();
  const charge = await shop.paid({ amount: '100' });
  const answers = await times(12, (n) =>
    n % 2
      ? admin.act(charge, 'refunds', { amount: '60' })
      : shop.post(`/payments/${charge.id}/refunds`, { amount: '60' }),
  );
  expect(countByStatus(answers)).toEqual({ 201: 1, 409: 11 });
});

test('a pause stops sends only, and resuming sends what waited', async () => {
  const shop = await system.shop();
  const operator = await system.operator('operator');
  shop.provider.onSend = (apply) => apply({ status: 'pending' });
  const early = await shop.pay();
  await eventually(() => expect(shop.provider.effects(early)).toHaveLength(1));
  shop.provider.onSend = (apply) => apply();

  await operator.pause(shop.connection);
  const late = await shop.pay();
  shop.provider.update(early, { status: 'completed' });
  await shop.reaches(early, 'completed');
  expect(await shop.current(late)).toMatchObject({ status: 'accepted' });

  await operator.pause(shop.connection, false);
  await shop.reaches(late, 'completed');
  expect((await admin.read('/admin/audit', { operator_id: operator.id })).data).toMatchObject([
    { resource_id: shop.connection.id, details: { paused: false } },
    { resource_id: shop.connection.id, details: { paused: true } },
  ]);
});

describe('when a provider returns', () => {
  test('its unknown payments settle and their cases close with no help', async () => {
    const shop = await system.shop({ settings: QUICK });
    const { provider } = shop;
    const decide = (apply, { amount }) => apply(amount === '2' ? { status: 'declined' } : {});
    provider.onSend = (apply, request) => {
      if (request.amount !== '3') decide(apply, request);
      return HANG_UP;
    };
    provider.onLookUp = () => [503];
    const payments = await times(90, (n) => shop.pay({ amount: String((n % 3) + 1) }));
    const openCases = () => admin.openCases({ merchant_id: shop.id });
    await eventually(async () => expect(await openCases()).toHaveLength(90));
    expect(await balanceOf(shop)).toMatchObject({ balance: '0', pending_in: '180' });

    provider.onSend = decide;
    provider.onLookUp = (answer) => answer();
    for (const payment of payments) {
      const declined = payment.amount === '2';
      await shop.reaches(payment, declined ? 'failed' : 'completed');
      expect(provider.effects(payment)).toHaveLength(declined ? 0 : 1);
    }
    expect(await openCases()).toEqual([]);
    expect(await balanceOf(shop)).toMatchObject({ balance: '120', pending_in: '0' });
  });

  test("rechecking a connection looks up its unknown operations, and no other's", async () => {
    const [shop, other] = await times(2, () => system.shop());
    const charge = await shop.paid();
    for (const each of [shop, other]) goSilent(each);
    const unknown = [await shop.refund(charge, '1'), ...(await times(5, () => shop.pay()))];
    const bystander = await other.pay();
    for (const operation of [...unknown, bystander]) {
      await admin.caseOpens({ payment_id: operation.payment_id ?? operation.id });
      await stopPolling(system, operation);
    }
    for (const { provider } of [shop, other]) provider.onLookUp = (answer) => answer();

    const recheck = () =>
      admin.post(
        `/admin/connections/${shop.connection.id}/recheck`,
        { reason: 'It is back.' },
        shop.id,
      );
    expect((await recheck().expect(200)).body.rechecked).toBe(6);
    for (const operation of unknown) await shop.reaches(operation, 'completed');
    expect((await recheck().expect(200)).body.rechecked).toBe(6);

    expect(await manualEntriesOf(admin, charge)).toMatchObject([{ reason: 'It is back.' }]);
    expect(shop.provider.sends).toHaveLength(7);
    expect(await other.current(bystander)).toMatchObject({ status: 'unknown' });
  });
});

describe('a case', () => {
  test('cannot be closed by hand while an operation waits on it', async () => {
    const shop = await system.shop({ limits: { USD: { approval_above: '1000' } } });
    const charge = await shop.paid();
    goSilent(shop);
    await times(2, (n) => shop.pay({ amount: String(1000 + n) }));
    await shop.refund(charge, '5');
    await eventually(async () =>
      expect(await admin.openCases({ merchant_id: shop.id })).toHaveLength(3),
    );

    for (const item of await admin.openCases({ merchant_id: shop.id })) {
      expect((await close(item).expect(409)).body.code).toBe('not_closable');
    }
  });

  test('is closed once by hand, with the actor and reason everywhere', async () => {
    const shop = await system.shop();
    const charge = await shop.paid();
    const refund = await shop.reaches(await shop.refund(charge, '5'), 'completed');
    shop.provider.update(refund, { status: 'declined' });
    await admin.act(refund, 'recheck').expect(200);
    const item = await admin.caseOpens({ payment_id: charge.id, kind: 'discrepancy' });

    const viewer = await system.operator('viewer');
    await viewer.post(`/admin/cases/${item.id}/close`, { reason: 'No.' }).expect(403);
    expect(countByStatus(await times(5, () => close(item)))).toEqual({ 200: 1, 409: 4 });
    expect(
      (await viewer.read('/admin/cases', { merchant_id: shop.id, status: 'closed' })).data,
    ).toMatchObject([{ id: item.id, closed_by: 'root', close_reason: 'Dealt with.' }]);
    expect((await manualEntriesOf(admin, charge)).slice(1)).toMatchObject([
      { action: 'close_case', actor: 'root', reason: 'Dealt with.', operation_id: refund.id },
    ]);
    expect((await admin.read('/admin/audit', { resource_id: item.id })).data).toHaveLength(1);
  });

  test('stays one case however often its problem is seen', async () => {
    const shop = await system.shop();
    goSilent(shop);
    const payment = await shop.pay();
    await eventually(() => expect(shop.provider.lookUps.length).toBeGreaterThan(3));
    expect((await admin.read('/admin/cases', { payment_id: payment.id })).data).toMatchObject([
      { kind: 'outcome_unknown', status: 'open', connection_id: shop.connection.id },
    ]);
  });

  test('for a wrong token closes by itself when an admin mends it', async () => {
    const shop = await system.shop({ settings: { token: 'wrong' } });
    const payment = await shop.pay();
    await admin.caseOpens({ merchant_id: shop.id, kind: 'connection_fault' });
    const settings = { token: shop.provider.token };
    await admin.patch(`/admin/connections/${shop.connection.id}`, { settings }).expect(200);

    await shop.reaches(payment, 'completed');
    expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
    const { text } = await admin.get('/admin/audit', { resource_id: shop.connection.id });
    expect(text).toContain('connections.update');
    expect(text).not.toContain(shop.provider.token);
  });

  test('for a payment pending past its deadline closes when the rail decides', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ status: 'pending' });
    const payment = await shop.pay();
    await eventually(() => expect(shop.provider.effects(payment)).toHaveLength(1));
    await passDeadline(system, payment);
    await close(await admin.caseOpens({ payment_id: payment.id, kind: 'stuck' })).expect(409);
    shop.provider.update(payment, { status: 'completed' });
    await admin.act(payment, 'recheck').expect(200);

    await shop.reaches(payment, 'completed');
    expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
  });
});

test('all of this leaves the data sound', async () => {
  expect(await brokenChecks(system)).toEqual({});
});
