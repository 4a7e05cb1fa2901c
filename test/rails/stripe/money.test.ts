import currencyCodes from 'currency-codes';
import fc from 'fast-check';
import { Problem } from '../../../src/platform/http/problem.js';
import { readFee, readMoney, toStripeAmount } from '../../../src/rails/stripe/amounts.js';
import { Pacer } from '../../../src/rails/stripe/pacer.js';
import { useSystem } from '../../support/system.js';
import { VISA } from './account.js';
import { stripeShop } from './shop.js';

const system = useSystem();
const seed = 20270102;

test.concurrent.each([
  ['JPY', 1000],
  ['KRW', 1000],
  ['KWD', 1000],
  ['HUF', 1000],
  ['ISK', 100_000],
  ['UGX', 100_000],
])('1000 %s reaches Stripe as %i, in a charge and in a refund', async (currency, amount) => {
  const shop = await stripeShop(system);
  const payment = await shop.charged({ currency });
  await shop.reaches(await shop.refund(payment, '1000'), 'completed');
  const sent = { amount, currency: currency.toLowerCase() };
  expect([...shop.stripe.charges, ...shop.stripe.refunds]).toMatchObject([sent, sent]);
});

test.concurrent(
  'MGA reaches Stripe in whole ariary, and its fee comes back in ISO units',
  async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charged({ currency: 'MGA', amount: '100000' });
    expect([shop.stripe.charges[0].amount, payment.fee]).toEqual([1000, '5900']);
  },
);

test.concurrent('a fee is booked in the currency that the account settles in', async () => {
  const shop = await stripeShop(system);
  shop.stripe.feeOf = () => ({ fee: 45, currency: 'eur' });
  expect(await shop.charged({ currency: 'JPY' })).toMatchObject({ fee: '45', fee_currency: 'EUR' });
});

test.concurrent.each([
  [{ amount: '9007199254740993' }, 'amount'],
  [{ amount: (10n ** 24n).toString() }, 'amount'],
  [{ amount: '1001', currency: 'KWD' }, 'amount'],
  [{ amount: '1050', currency: 'MGA' }, 'amount'],
  [{ currency: 'IQD' }, 'currency'],
  [{ source: null }, 'source.payment_method'],
  [{ source: { payment_method: '4242424242424242' } }, 'source.payment_method'],
  [{ source: { payment_method: VISA, capture: false } }, 'source.capture'],
  [{ source: { payment_method: VISA, return_url: '/back' } }, 'source.return_url'],
  [
    { source: { payment_method: VISA, off_session: true, setup_future_usage: 'off_session' } },
    'source.setup_future_usage',
  ],
  [{ kind: 'payout', source: null }, 'kind'],
])('%j is refused for its %s before Stripe is called', async (fields, field) => {
  const shop = await stripeShop(system);
  const payment = { amount: '1000', currency: 'USD', source: { payment_method: VISA }, ...fields };
  const { status, body } = await shop.post('/payments', payment);
  expect([status, body.errors]).toMatchObject([400, [{ field }]]);
  expect(shop.proxy.requests).toEqual([]);
});

test.concurrent('a publishable key is refused as a secret_key', async () => {
  await expect(stripeShop(system, { secret_key: 'pk_test_1' })).rejects.toThrow(
    /settings.secret_key must be .* starts with sk_/,
  );
});

test('an amount is refused, or comes back from Stripe exactly as it went', () => {
  const amounts = fc.oneof(
    fc.bigInt(1n, 10n ** 9n).map((amount) => amount * 100n),
    fc.bigInt(1n, 10n ** 5n),
    fc.bigInt(1n, 2n ** 255n),
  );
  const currencies = fc.oneof(
    fc.constantFrom(...currencyCodes.codes()),
    fc.constantFrom('ISK', 'UGX', 'MGA', 'KWD'),
  );
  const roundTrip = fc.property(amounts, currencies, (amount, currency) => {
    let sent;
    try {
      sent = toStripeAmount({ amount, currency });
    } catch (error) {
      return error instanceof Problem;
    }
    expect(readMoney(sent, currency.toLowerCase())).toEqual({ amount, currency });
  });
  fc.assert(roundTrip, { seed, numRuns: 2000 });
});

test('a fraction of a króna is rounded in a fee, and never in an amount', () => {
  expect(readFee({ fee: 2950, currency: 'isk' })).toEqual({ amount: 30n, currency: 'ISK' });
  expect(readFee({ fee: -2950, currency: 'isk' })).toEqual({ amount: -30n, currency: 'ISK' });
  expect(() => readMoney(2950, 'isk')).toThrow(/cannot be read/);
});

test("however calls arrive, no second has more of them than Stripe's 25", () => {
  const gaps = fc.array(fc.oneof(fc.constant(0), fc.nat(30), fc.nat(3000)), { size: 'large' });
  const paced = fc.property(gaps, (waits) => {
    const pacer = new Pacer(20);
    let now = 0;
    const turns = [...waits, ...Array(50).fill(0)].map((wait) => pacer.reserve((now += wait)));
    return turns.slice(25).every((turn, index) => turn - turns[index] > 1000);
  });
  fc.assert(paced, { seed });
});
