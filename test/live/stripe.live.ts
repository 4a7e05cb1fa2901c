// The happy paths against Stripe's own test mode: STRIPE_TEST_KEY=sk_test_… npm run test:live

import { eventually } from '../support/eventually.js';
import { reconcile } from '../support/reconcile.js';
import { useSystem } from '../support/system.js';

const { STRIPE_TEST_KEY: secret_key, STRIPE_TEST_URL: base_url } = process.env;
if (!secret_key) console.warn('Skipped: set STRIPE_TEST_KEY to a test-mode secret key.');
else if (!/^[sr]k_test_/.test(secret_key)) throw new Error('STRIPE_TEST_KEY must be a test key.');

(secret_key ? describe : describe.skip)("Stripe's test mode", () => {
  const system = useSystem({ env: { PAYONCE_RETRY_BASE: '1s' } });
  let shop;
  beforeAll(async () => {
    shop = await system.merchant({ rail: 'stripe', settings: { secret_key, base_url } });
  });
  const charge = (payment_method) => shop.pay({ source: { payment_method } });

  test('a charge completes with its fee, and is refunded in two parts', async () => {
    const payment = await shop.reaches(await charge('pm_card_visa'), 'completed');
    expect(payment).toMatchObject({ livemode: false, details: { last_four: '4242' } });
    expect(Number(payment.fee)).toBeGreaterThan(0);
    for (const amount of ['300', '700']) {
      await shop.reaches(await shop.refund(payment, amount), 'completed');
    }
    expect((await shop.current(payment)).refundable_amount).toBe('0');
  });

  test('a decline fails with its reason', async () => {
    const payment = await charge('pm_card_chargeDeclinedInsufficientFunds');
    expect((await shop.reaches(payment, 'failed')).failure.code).toBe('insufficient_funds');
  });

  test('3-D Secure waits for the buyer, and can be canceled', async () => {
    const payment = await charge('pm_card_authenticationRequired');
    await eventually(async () => {
      expect((await shop.current(payment)).next_action).toMatchObject({ type: 'stripe_sdk' });
    });
    await shop.post(`/payments/${payment.id}/cancel`).expect(200);
    await shop.reaches(payment, 'canceled');
  });

  test('all of that reconciles', async () => {
    const found = await reconcile(system, shop.connection);
    // The account may hold payments that this run did not make.
    expect(found.filter(({ kind }) => kind !== 'missing_here')).toEqual([]);
  });
});
