import { eventually, times } from '../../support/eventually.js';
import { garbleAnswer } from '../../support/fault-proxy.js';
import { reconcile } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { VISA } from './account.js';
import { stripeShop } from './shop.js';
import { call, rateLimited } from './simulator.js';

const system = useSystem();

test.concurrent(
  'pages of charges and refunds reconcile clean, with fees in the ledger',
  async () => {
    const shop = await stripeShop(system);
    shop.stripe.longestPage = 6;
    shop.stripe.crash('create', { applied: true });
    await shop.reaches(await shop.charge('pm_card_chargeDeclined'), 'failed');
    const payments = await times(7, () => shop.charge());
    for (const payment of payments) await shop.reaches(payment, 'completed');
    const refunds = await times(7, (index) => shop.refund(payments[index], '100'));
    for (const refund of refunds) await shop.reaches(refund, 'completed');
    shop.proxy.trap(call('listIntents'), rateLimited);
    shop.proxy.trap(call('listRefunds'), garbleAnswer);

    expect(await reconcile(system, shop.connection)).toEqual([]);
    const laterPages = shop.stripe.calls.filter(({ fields }) => fields.starting_after);
    expect(laterPages.map(({ name }) => name)).toEqual(['listIntents', 'listRefunds']);
    expect(await shop.balance()).toBe(String(7 * (1000 - 59 - 100)));
  },
);

test.concurrent('planted differences are found, each for what it is', async () => {
  const shop = await stripeShop(system);
  const { stripe } = shop;
  const [short, dear, gone, twice] = await times(4, () => shop.charged());
  await shop.charged({ currency: 'ISK' });
  const goneId = stripe.intentOf(gone).id;
  stripe.intentOf(short).amount_received = 999;
  stripe.intentOf(dear).latest_charge.balance_transaction.fee = 60;
  stripe.intents = stripe.intents.filter(({ id }) => id !== goneId);
  const paid = (metadata) =>
    stripe.succeed(
      stripe.createIntent({ amount: 1000, currency: 'usd', payment_method: VISA, metadata }),
    );
  paid({ payonce_id: twice.id });
  const stranger = paid({});

  const found = await reconcile(system, shop.connection);
  expect(
    Object.fromEntries(found.map((each) => [each.payment_id ?? each.provider_id, each.kind])),
  ).toEqual({
    [short.id]: 'amount_mismatch',
    [dear.id]: 'amount_mismatch',
    [gone.id]: 'missing_at_rail',
    [twice.id]: 'duplicate_at_rail',
    [stranger.id]: 'missing_here',
  });
});

test.concurrent('a dashboard refund whose notice never came is picked up', async () => {
  const shop = await stripeShop(system);
  const payment = await shop.charged();
  shop.stripe.refund({ payment_intent: payment.provider_id, amount: 250 });
  await reconcile(system, shop.connection);
  await eventually(async () => expect((await shop.current(payment)).refunded_amount).toBe('250'));
  expect(await reconcile(system, shop.connection)).toEqual([]);
});
