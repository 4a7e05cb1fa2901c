import { loseAnswer, loseRequest } from '../../support/fault-proxy.js';
import { useSystem } from '../../support/system.js';
import { error, inKorea, VIRTUAL_ACCOUNT } from './account.js';
import { isCancel, tossShop } from './shop.js';

const system = useSystem();
const refund_account = { bank: '88', account_number: '110-123-456789', holder_name: '김토스' };

async function issued() {
  const shop = await tossShop(system);
  const { order, payment } = await shop.checkout({ method: VIRTUAL_ACCOUNT });
  const cancel = () => shop.post(`/payments/${payment.id}/cancel`).expect(200);
  const waiting = await shop.shows(payment, { next_action: { type: 'virtual_account' } });
  return { shop, order, payment: waiting, cancel };
}

async function deposited() {
  const { shop, order, payment } = await issued();
  shop.account.approve(order);
  await shop.reaches(payment, 'completed');
  return { shop, order, payment };
}

test.concurrent('an account waits until its due date, and completes on the deposit', async () => {
  const { shop, order, payment } = await issued();
  const due_at = new Date(order.virtualAccount.dueDate).toISOString();
  expect(payment).toMatchObject({
    status: 'processing',
    details: { method: 'virtual_account' },
    next_action: {
      bank_code: '88',
      account_number: 'X3790109057',
      customer_name: '김토스',
      due_at,
    },
  });
  expect(payment.deadline > due_at).toBe(true);
  expect(await shop.balance()).toBe('0');

  shop.account.approve(order);
  expect(await shop.reaches(payment, 'completed')).toMatchObject({ next_action: null });
  const events = await system.database.query(
    'SELECT type FROM events WHERE payment_id = $1 ORDER BY id',
    [payment.id],
  );
  expect(events.map(({ type }) => type)).toEqual(['payment.action_required', 'payment.completed']);
});

test.concurrent.each([
  ['nothing is lost', (forward) => forward()],
  ['the request is lost', loseRequest],
  ['the answer is lost', loseAnswer],
])('a cancel closes the account when %s', async (_, spoil) => {
  const { shop, order, payment, cancel } = await issued();
  shop.proxy.trap(isCancel, spoil);
  await cancel();
  await shop.reaches(payment, 'canceled');
  expect([order.status, shop.account.movements(order)]).toEqual(['CANCELED', []]);
});

test.concurrent('a deposit that beats the cancel completes the payment, and is kept', async () => {
  const { shop, order, payment, cancel } = await issued();
  shop.proxy.trap(isCancel, (forward) => (shop.account.approve(order), forward()));
  await cancel();
  await shop.reaches(payment, 'completed');
  expect(shop.account.movements(order)).toEqual([15000]);
});

test.concurrent("the merchant's own deadline closes the account", async () => {
  const { shop, order, payment } = await issued();
  await system.database.query('UPDATE operations SET deadline = now() WHERE id = $1', [payment.id]);
  expect(await shop.failure(payment)).toMatchObject({ code: 'deadline_exceeded' });
  expect(order.status).toBe('CANCELED');
});

test.concurrent('an account past its due date is closed before it has failed', async () => {
  const { shop, order, payment } = await issued();
  order.virtualAccount.dueDate = inKorea(Date.now() - 1000);
  expect(await shop.failure(payment)).toMatchObject({ code: 'expired' });
  expect(order.status).toBe('CANCELED');
});

test.concurrent(
  'an account that Toss has closed fails, even if it cannot be canceled',
  async () => {
    const { shop, order, payment } = await issued();
    shop.toss.onCancel = () => error(403, 'NOT_CANCELABLE_PAYMENT');
    order.virtualAccount.expired = true;
    expect(await shop.failure(payment)).toMatchObject({ code: 'expired' });
  },
);

test.concurrent('an account closed in the dashboard is no payment and no refund', async () => {
  const { shop, order, payment } = await issued();
  shop.account.cancel(order.paymentKey, { cancelReason: '주문 취소' });
  expect(await shop.failure(payment)).toMatchObject({ code: 'canceled_at_provider' });
});

test.concurrent('a withdrawn deposit is a reversal, and a second deposit is a case', async () => {
  const { shop, order, payment } = await deposited();
  shop.account.withdrawDeposit(order);
  // This kind of notice has no payment key.
  await shop.notify({ orderId: order.orderId, status: order.status, secret: order.secret });
  await shop.caseOpens('reversal');
  expect(await shop.current(payment)).toMatchObject({
    status: 'completed',
    refundable_amount: '0',
    reversals: [{ amount: '15000' }],
  });
  expect(await shop.balance()).toBe('0');

  shop.account.approve(order);
  await shop.notifyOf(order);
  expect((await shop.caseOpens('discrepancy')).summary).toContain('deposited again');
});

test.concurrent("a refund needs the buyer's account, and is reversed if it bounces", async () => {
  const { shop, order, payment } = await deposited();
  const failure = await shop.failure(await shop.refund(payment, '5000'));
  expect(failure).toMatchObject({ code: 'invalid_destination' });
  expect(failure.detail).toContain('options.refund_account');

  const refund = await shop.refund(payment, '5000', { options: { refund_account } });
  await shop.reaches(refund, 'completed');
  expect(shop.toss.cancels).toMatchObject([
    { refundReceiveAccount: { bank: '88', accountNumber: '110123456789', holderName: '김토스' } },
  ]);

  order.virtualAccount.refundStatus = 'PARTIAL_FAILED';
  await shop.notifyOf(order);
  await shop.shows(refund, { status: 'completed', reversals: [{ amount: '5000' }] });
  expect(await shop.balance()).toBe('15000');
});

test.concurrent('a bounce that could be any of several refunds is a case', async () => {
  const { shop, order, payment } = await deposited();
  for (const amount of ['5000', '3000']) {
    const refund = await shop.refund(payment, amount, { options: { refund_account } });
    await shop.reaches(refund, 'completed');
  }
  order.virtualAccount.refundStatus = 'PARTIAL_FAILED';
  await shop.notifyOf(order);
  expect((await shop.caseOpens('discrepancy')).summary).toContain('does not say which');
  expect(await shop.balance()).toBe('7000');
});

test.concurrent('a refund of a deposit that was withdrawn is not sent', async () => {
  const { shop, order, payment } = await deposited();
  shop.account.withdrawDeposit(order);
  const refund = await shop.refund(payment, '15000', { options: { refund_account } });
  expect(await shop.failure(refund)).toMatchObject({ code: 'not_refundable' });
  expect(shop.toss.cancels).toEqual([]);
});
