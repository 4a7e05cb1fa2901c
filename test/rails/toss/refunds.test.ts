import { eventually, signal, times } from '../../support/eventually.js';
import { loseAnswer, loseRequest } from '../../support/fault-proxy.js';
import { useSystem } from '../../support/system.js';
import { ageAttempts } from '../shortcuts.js';
import { error } from './account.js';
import { isCancel, tossShop } from './shop.js';

const system = useSystem();

async function sold(particulars = {}) {
  const shop = await tossShop(system);
  const { order, payment } = await shop.sale(particulars);
  const inDashboard = (cancelAmount) =>
    shop.account.cancel(order.paymentKey, { cancelReason: '고객 변심', cancelAmount });
  return { shop, order, payment, inDashboard, moved: () => shop.account.movements(order).slice(1) };
}

test.concurrent('equal refunds go one at a time, and each is recognised afterwards', async () => {
  const { shop, order, payment, moved } = await sold();
  shop.proxy.trap(isCancel, loseAnswer, 2);
  shop.proxy.trap(isCancel, loseRequest, 2);
  const refunds = await times(5, async () =>
    shop.reaches(await shop.refund(payment, '3000'), 'completed'),
  );

  expect(moved()).toEqual(Array(5).fill(-3000));
  expect(shop.toss.cancels.map((each) => each.refundableAmount)).toEqual([
    15000, 12000, 9000, 6000, 3000,
  ]);
  for (const { id, provider_id } of refunds) {
    const cancel = order.cancels.find(({ transactionKey }) => transactionKey === provider_id);
    expect(cancel.cancelReason).toContain(id);
  }
  expect(await shop.balance()).toBe('0');
});

test.concurrent(
  'a tax-free amount and a long reason reach Toss in a form that it takes',
  async () => {
    const { shop, payment } = await sold();
    const fields = { reason: `품절${'😀'.repeat(150)}`, options: { tax_free_amount: 2000 } };
    const refund = await shop.reaches(await shop.refund(payment, '15000', fields), 'completed');
    expect(shop.toss.cancels).toMatchObject([{ cancelAmount: 15000, taxFreeAmount: 2000 }]);
    expect(shop.toss.cancels[0].cancelReason).toMatch(new RegExp(`^품절😀.*\\[${refund.id}]$`));
  },
);

test.concurrent('options that could never work are refused, naming the field', async () => {
  const { shop, payment } = await sold();
  const account = { bank: '88', account_number: 'abc', holder_name: '김토스' };
  for (const [options, field] of [
    [{ tax_free_amount: 1001 }, 'options.tax_free_amount'],
    [{ refund_account: account }, 'options.refund_account.account_number'],
    [{ refund_account: '88' }, 'options.refund_account'],
    [{ taxFreeAmount: 1 }, 'options.taxFreeAmount'],
  ]) {
    const request = shop.post(`/payments/${payment.id}/refunds`, { amount: '1000', options });
    expect((await request.expect(400)).body.errors[0].field).toBe(field);
  }
});

test.concurrent.each([true, false])(
  'a request that arrives after its repeat does nothing (balance checked: %s)',
  async (checksBalance) => {
    const { shop, payment, moved } = await sold();
    shop.account.checksBalance = checksBalance;
    const delayed = [];
    shop.proxy.trap(isCancel, (forward) => delayed.push(forward) && loseRequest());
    await shop.reaches(await shop.refund(payment, '5000'), 'completed');
    // With the balance checked, it is harmless even to a Toss that has forgotten the key.
    if (checksBalance) shop.toss.answers.clear();
    await delayed[0]();
    expect(moved()).toEqual([-5000]);
  },
);

test.concurrent(
  'a refusal fails the refund and frees its amount, also after a lost request',
  async () => {
    const { shop, payment } = await sold({ isPartialCancelable: false });
    const failure = { code: 'not_refundable', provider_code: 'NOT_ALLOWED_PARTIAL_REFUND' };
    expect(await shop.failure(await shop.refund(payment, '5000'))).toMatchObject(failure);
    shop.proxy.trap(isCancel, loseRequest);
    expect(await shop.failure(await shop.refund(payment, '5000'))).toMatchObject(failure);
    await shop.reaches(await shop.refund(payment, '15000'), 'completed');
  },
);

test.concurrent.each([
  [400, 'ALREADY_CANCELED_PAYMENT'],
  [400, 'PROVIDER_ERROR'],
  [403, 'FORBIDDEN_CONSECUTIVE_REQUEST'],
  [500, 'FAILED_REFUND_PROCESS'],
])('a cancel that is applied and answered %i %s completes once', async (status, code) => {
  const { shop, payment, moved } = await sold();
  shop.toss.onCancel = (apply) => apply() && error(status, code);
  await shop.reaches(await shop.refund(payment, '5000'), 'completed');
  expect(moved()).toEqual([-5000]);
});

test.concurrent('a rate limit that Toss would replay is got past with a new key', async () => {
  const { shop, payment, moved } = await sold();
  shop.toss.onCancel = (apply) =>
    shop.toss.cancels.length > 1 ? apply() : error(403, 'FORBIDDEN_CONSECUTIVE_REQUEST');
  await shop.reaches(await shop.refund(payment, '5000'), 'completed');
  expect(moved()).toEqual([-5000]);
});

describe('after a 500', () => {
  const failOnce = ({ toss }) =>
    (toss.onCancel = (apply) => (toss.cancels.length > 1 ? apply() : error(500, 'COMMON_ERROR')));

  test.concurrent('that Toss does not replay, the same key completes it', async () => {
    const { shop, payment } = await sold();
    shop.toss.replaysServerErrors = false;
    failOnce(shop);
    const refund = await shop.reaches(await shop.refund(payment, '5000'), 'completed');
    expect(shop.toss.cancels.map(({ key }) => key)).toEqual([refund.id, refund.id]);
  });

  test.concurrent('that Toss replays, the key is kept and an operator is asked', async () => {
    const { shop, payment } = await sold();
    failOnce(shop);
    const refund = await shop.refund(payment, '5000');
    await shop.caseOpens('outcome_unknown');
    await eventually(async () => {
      await system.admin.act(refund, 'recheck');
      expect(JSON.stringify(await system.admin.timeline(payment))).toContain('nor refuses it');
    });
    expect(await shop.current(refund)).toMatchObject({ status: 'unknown' });
    expect(shop.toss.cancels.map(({ key }) => key)).toEqual(Array(8).fill(refund.id));
  });
});

test.concurrent('a repeat expects the balance that the first attempt did', async () => {
  const { shop, payment, inDashboard, moved } = await sold();
  shop.proxy.trap(isCancel, () => inDashboard(1000) && loseRequest());
  await shop.failure(await shop.refund(payment, '5000'));
  expect(shop.toss.cancels).toMatchObject([{ refundableAmount: 15000 }]);
  expect(moved()).toEqual([-1000]);
});

test.concurrent('a cancel in doubt is not repeated once its key may have lapsed', async () => {
  const { shop, payment } = await sold();
  const aged = signal();
  const caught = shop.proxy.trap(isCancel, () => aged.fired.then(loseRequest));
  const refund = await shop.refund(payment, '5000');
  await caught;
  await ageAttempts(system, refund, 15);
  aged.fire();
  await shop.caseOpens('outcome_unknown');
  expect(shop.toss.cancels).toEqual([]);
});

test.concurrent('a cancel in doubt is not repeated under a new secret key', async () => {
  const { shop, order, payment, moved } = await sold();
  shop.account.checksBalance = false;
  const [rotated, delayed] = [signal(), []];
  const caught = shop.proxy.trap(isCancel, (forward) => {
    delayed.push(forward);
    return rotated.fired.then(loseRequest);
  });
  const refund = await shop.refund(payment, '5000');
  await caught;
  await shop.change({ secret_key: shop.toss.issueKey() }).expect(200);
  rotated.fire();
  expect((await shop.caseOpens('outcome_unknown')).summary).toContain('secret key has changed');

  await delayed[0]();
  await shop.notifyOf(order);
  await shop.reaches(refund, 'completed');
  expect(moved()).toEqual([-5000]);
});

test.concurrent.each([
  ['DONE', 'completed'],
  ['ABORTED', 'failed'],
])('a cancel that Toss finishes later as %s is %s only then', async (cancelStatus, status) => {
  const { shop, order, payment } = await sold({ cancelsLater: true });
  const refund = await shop.refund(payment, '5000');
  await shop.shows(refund, { status: 'processing', provider_id: expect.any(String) });
  order.cancels[0].cancelStatus = cancelStatus;
  await shop.notify({ eventType: 'CANCEL_STATUS_CHANGED', data: order.cancels[0] });
  await shop.reaches(refund, status);
});

describe("a cancel made in Toss's dashboard", () => {
  test.concurrent('is recorded once, and one of ours is never taken for it', async () => {
    const { shop, order, payment, inDashboard } = await sold();
    // Ours is applied, but not yet known here, when the notices come.
    const release = signal();
    shop.proxy.trap(isCancel, (forward) =>
      forward().then((reply) => release.fired.then(() => reply)),
    );
    const ours = await shop.refund(payment, '4000');
    await eventually(() => expect(order.cancels).toHaveLength(1));
    inDashboard(4000);
    await times(3, () => shop.notifyOf(order));
    await shop.shows(payment, { refunded_amount: '4000' });
    release.fire();

    await shop.reaches(ours, 'completed');
    expect((await shop.read(`/payments/${payment.id}/refunds`)).data).toMatchObject([
      { origin: 'provider', reason: '고객 변심', provider_id: order.cancels[1].transactionKey },
      { origin: 'merchant', provider_id: order.cancels[0].transactionKey },
    ]);
    expect(await shop.balance()).toBe('7000');
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent('just before ours does not stop one that still fits', async () => {
    const { shop, payment, inDashboard, moved } = await sold();
    shop.proxy.trap(isCancel, (forward) => inDashboard(1000) && forward());
    await shop.reaches(await shop.refund(payment, '5000'), 'completed');
    expect(moved()).toEqual([-1000, -5000]);
  });

  test.concurrent('of everything is not taken for the success of ours', async () => {
    const { shop, order, payment, inDashboard } = await sold();
    shop.proxy.trap(isCancel, () => inDashboard(15000) && shop.notifyOf(order).then(loseRequest));
    const refund = await shop.refund(payment, '15000');
    expect(await shop.failure(refund)).toMatchObject({ code: 'not_refundable' });
    await shop.shows(payment, { refunded_amount: '15000', refundable_amount: '0' });
  });
});

test.concurrent('nothing in a notice is believed', async () => {
  const { shop, order, payment } = await sold();
  const read = signal();
  shop.toss.onRead = (answer) => (read.fire(), answer());
  for (const body of ['', '[]', '{"data":{"paymentKey":{}},"orderId":"\\u0000"}']) {
    await shop.notify(body);
  }
  const cancels = [{ transactionKey: 'FORGED', cancelAmount: 15000, cancelReason: '-' }];
  await shop.notifyOf({ ...order, status: 'CANCELED', balanceAmount: 0, cancels });
  await read.fired;
  await shop.reaches(await shop.refund(payment, '15000'), 'completed');
});
