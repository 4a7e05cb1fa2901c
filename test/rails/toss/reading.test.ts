import fc from 'fast-check';
import { newId } from '../../../src/platform/ids.js';
import { fromTossAmount, MAX_AMOUNT, toTossAmount } from '../../../src/rails/toss/amounts.js';
import { cancelReason, readPayment } from '../../../src/rails/toss/payment-reading.js';
import { TossAccount } from './account.js';

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 5, numRuns: 500 });
const payment = new TossAccount().authenticate();

test('every amount that is accepted goes through JSON and comes back the same', () => {
  const amounts = fc.bigInt({ min: 1n, max: MAX_AMOUNT });
  check(amounts, fc.constantFrom('KRW', 'JPY', 'USD'), (amount, currency) => {
    const sent = JSON.parse(JSON.stringify(toTossAmount({ amount, currency })));
    expect(fromTossAmount(sent, currency)).toEqual({ amount, currency });
  });
});

test.each([
  [10.5, 'KRW'],
  [1.005, 'USD'],
  [2 ** 53, 'KRW'],
  ['1000', 'KRW'],
  [1000, 'MUSD'],
])('%p %s is not read, rather than rounded or guessed', (amount, currency) => {
  expect(fromTossAmount(amount, currency)).toBeUndefined();
});

test("a cancel is known by its own id, whatever the merchant's reason says", () => {
  const [id, other] = [newId('ref'), newId('ref')];
  const texts = fc.string({ unit: 'binary', maxLength: 300, size: 'max' });
  check(texts, (text) => {
    const reason = cancelReason(`${text} [${other}]`, id);
    const cancels = [{ transactionKey: 'T', cancelAmount: 1, cancelReason: reason }];
    expect(reason.length).toBeLessThanOrEqual(200);
    expect(readPayment({ ...payment, cancels }).cancels[0].operationId).toBe(id);
  });
});

test('a payment with an unreadable cancel is unreadable', () => {
  expect(readPayment(payment)).toBeDefined();
  check(fc.jsonValue(), (cancel) => {
    expect(readPayment({ ...payment, cancels: [cancel] })).toBeUndefined();
  });
});
