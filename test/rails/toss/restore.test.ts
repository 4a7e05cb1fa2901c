import { useSystem } from '../../support/system.js';
import { inKorea } from './account.js';
import { tossShop } from './shop.js';

const system = useSystem();

test('after a restore, what was sent and forgotten is recognised, and the rest is sent once', async () => {
  const shop = await tossShop(system);
  const [first, second] = [await shop.sale(), await shop.sale()];
  await system.admin.pause(shop.connection);
  const [sent, unsent, paidBefore] = [
    await shop.checkout(),
    await shop.checkout(),
    await shop.checkout(),
  ];
  const sentRefund = await shop.refund(first.payment, '5000');
  const unsentRefund = await shop.refund(second.payment, '5000');

  // What the lost database went on to do, and what someone else had done long before.
  shop.account.approve(sent.order);
  const cancel = { cancelReason: `환불 [${sentRefund.id}]`, cancelAmount: 5000 };
  shop.account.cancel(first.order.paymentKey, cancel);
  shop.account.approve(paidBefore.order);
  paidBefore.order.approvedAt = inKorea(Date.now() - 3_600_000);

  expect(await system.run('restored')).toMatchObject({ code: 0 });
  await system.admin.pause(shop.connection, false);
  for (const operation of [sent.payment, unsent.payment, sentRefund, unsentRefund]) {
    await shop.reaches(operation, 'completed');
  }
  expect(await shop.failure(paidBefore.payment)).toMatchObject({ code: 'already_used' });
  expect([sent, unsent, first, second].map(({ order }) => shop.account.movements(order))).toEqual([
    [15000],
    [15000],
    [15000, -5000],
    [15000, -5000],
  ]);
});
