import { eventually } from '../../support/eventually.js';
import { ended, reconcile, startRun } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { error, inKorea, VIRTUAL_ACCOUNT } from './account.js';
import { tossShop } from './shop.js';

const system = useSystem();
const DAY_MS = 86_400_000;

test.concurrent(
  'a day of every kind of sale reconciles clean, and its fees reach the ledger',
  async () => {
    const shop = await tossShop(system);
    const { order, payment } = await shop.sale({ amount: 100_000 });
    const refund = await shop.reaches(await shop.refund(payment, '30000'), 'completed');
    // No notice tells of this one.
    shop.account.cancel(order.paymentKey, { cancelReason: '고객 변심', cancelAmount: 10_000 });
    await shop.failure((await shop.checkout({ declineWith: 'REJECT_CARD_COMPANY' })).payment);

    const accounts = [];
    for (const amount of [20_000, 21_000, 22_000]) {
      accounts.push(await shop.checkout({ method: VIRTUAL_ACCOUNT, amount }));
      await shop.shows(accounts.at(-1).payment, { next_action: { type: 'virtual_account' } });
    }
    const [paid, closed] = accounts;
    shop.account.approve(paid.order);
    await shop.reaches(paid.payment, 'completed');
    await shop.post(`/payments/${closed.payment.id}/cancel`).expect(200);
    await shop.reaches(closed.payment, 'canceled');
    shop.account.settle();

    expect(await reconcile(system, shop.connection)).toEqual([]);
    await shop.shows(payment, { fee: '3300', refunded_amount: '40000' });
    await shop.shows(refund, { fee: '-990' });
    await eventually(async () => expect(await shop.balance()).toBe(String(80_000 - 2640)));
    expect(await shop.cases()).toEqual([]);
    expect(await system.run('verify')).toMatchObject({ code: 0 });
  },
);

test.concurrent('each planted difference is found', async () => {
  const shop = await tossShop(system);
  const [lost, changed] = [await shop.sale(), await shop.sale(), await shop.sale()];
  shop.account.book[1].amount = 14_000;
  shop.account.book.shift();
  const outside = shop.account.authenticate();
  shop.account.approve(outside);

  const found = await reconcile(system, shop.connection);
  expect(found.map(({ kind, provider_id }) => [kind, provider_id]).sort()).toEqual([
    ['amount_mismatch', changed.order.paymentKey],
    ['missing_at_rail', lost.order.paymentKey],
    ['missing_here', outside.paymentKey],
  ]);
});

test.concurrent('a sale and its fee are found beyond the first page of each list', async () => {
  const shop = await tossShop(system);
  // These move nothing in the list of transactions, and still fill the list of settlements.
  for (let count = 0; count < 1100; count += 1) {
    shop.account.transact(shop.account.authenticate(), 'WAITING_FOR_DEPOSIT', 100, 100);
  }
  const { payment } = await shop.sale();
  shop.account.settle();
  expect(await reconcile(system, shop.connection)).toEqual([]);
  await shop.shows(payment, { fee: '495' });
});

test.concurrent(
  'a list that Toss does not give fails the run, and finds nothing missing',
  async () => {
    const shop = await tossShop(system);
    await shop.sale();
    shop.toss.onList = () => error(404, 'NOT_FOUND');
    const run = await ended(system, await startRun(system, shop.connection));
    expect(run).toMatchObject({ status: 'failed', discrepancies: [] });
  },
);

test.concurrent(
  'a live payment is looked at daily until its fee is known, whatever fails',
  async () => {
    const shop = await tossShop(system, { secret_key: 'live_sk_simulated' });
    shop.toss.accounts.set('live_sk_simulated', shop.account);
    const { order, payment } = await shop.sale();
    const aDayPasses = () =>
      eventually(async () => {
        const woken = await system.database.query(
          `UPDATE outbox SET due_at = now()
         WHERE id = $1 AND due_at > now() + interval '23 hours' RETURNING id`,
          [payment.id],
        );
        expect(woken).toHaveLength(1);
      });
    const failOnDay = async (hook) => {
      const normal = shop.toss[hook];
      shop.toss[hook] = () => error(500, 'COMMON_ERROR');
      await aDayPasses();
      await eventually(async () => expect(await work()).toMatchObject([{ tomorrow: true }]));
      shop.toss[hook] = normal;
    };
    const work = () =>
      system.database.query(
        `SELECT due_at > now() + interval '23 hours' AS tomorrow FROM outbox WHERE id = $1`,
        [payment.id],
      );
    await failOnDay('onList');
    await failOnDay('onRead');

    // This shop is settled monthly, so the sale is listed under the last day of its month.
    const lastMonthEnd = new Date(Date.parse(`${inKorea().slice(0, 8)}01`) - DAY_MS);
    order.approvedAt = inKorea(lastMonthEnd.getTime() - 2 * DAY_MS);
    shop.account.book[0].soldDate = lastMonthEnd.toISOString().slice(0, 10);
    shop.account.settle();
    await aDayPasses();
    await shop.shows(payment, { livemode: true, fee: '495' });
    expect(await work()).toEqual([]);
  },
);
