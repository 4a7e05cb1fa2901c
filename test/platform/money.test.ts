import fc from 'fast-check';
import { isoDecimals, parseAmount, toMajorUnits } from '../../src/platform/money.js';

fc.configureGlobal({ seed: 20270102, numRuns: 500 });

const amounts = fc.bigInt(0n, 2n ** 256n - 1n);

test('every amount below 2^256 is read exactly', () => {
  fc.assert(fc.property(amounts, (amount) => parseAmount(String(amount)) === amount));
  expect(parseAmount(String(2n ** 256n))).toBeUndefined();
});

test('nothing but digits is an amount', () => {
  const spoiled = fc
    .tuple(fc.nat(), fc.constantFrom(...'.,-+e x_\n٣'), fc.nat())
    .map((parts) => parts.join(''));
  fc.assert(fc.property(spoiled, (text) => parseAmount(text) === undefined));
  fc.assert(
    fc.property(
      fc.double(),
      (n) => (parseAmount(n) !== undefined) === (Number.isSafeInteger(n) && n >= 0),
    ),
  );
});

test('major units lose no digit', () => {
  fc.assert(
    fc.property(amounts, fc.boolean(), fc.nat(36), (size, negative, decimals) => {
      const amount = negative ? -size : size;
      const [whole, fraction = ''] = toMajorUnits(amount, decimals).split('.');
      expect([BigInt(whole + fraction), fraction.length]).toEqual([amount, decimals]);
    }),
  );
});

test("the smallest unit is ISO's", () => {
  const codes = ['JPY', 'KRW', 'KWD', 'ISK', 'UGX', 'HUF', 'XAU', 'ETH'];
  expect(codes.map(isoDecimals)).toEqual([0, 0, 3, 0, 0, 2, undefined, undefined]);
});
