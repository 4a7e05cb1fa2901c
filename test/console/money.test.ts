import fc from 'fast-check';
import { editableMoney, formatMoney, inMajorUnits, parseMoney } from '../../console/src/money.js';

const ASSETS = { ETH: 18, XRP: 6 };

test.each([
  ['123456', 'USD', '1,234.56 USD'],
  ['-100000', 'USD', '-1,000.00 USD'],
  ['-5', 'USD', '-0.05 USD'],
  ['1000', 'JPY', '1,000 JPY'],
  ['1000', 'KWD', '1.000 KWD'],
  ['1000', 'HUF', '10.00 HUF'],
  ['1500000', 'XRP', '1.5 XRP'],
  [`1${'0'.repeat(24)}`, 'ETH', '1,000,000 ETH'],
  ['1000', 'DOGE', '1000 smallest units of DOGE'],
])('%s of %s is shown as %s', (amount, currency, shown) => {
  expect(formatMoney(amount, currency, ASSETS)).toBe(shown);
});

test('any amount that is offered for editing is read back exactly', () => {
  const amounts = fc.bigInt({ min: 0n, max: 2n ** 256n - 1n }).map(String);
  const currencies = fc.constantFrom('USD', 'KRW', 'KWD', 'ETH');
  const property = fc.property(amounts, currencies, (amount, currency) => {
    expect(parseMoney(editableMoney(amount, currency, ASSETS), currency, ASSETS)).toBe(amount);
    expect(parseMoney(formatMoney(amount, 'USD').slice(0, -4), 'USD')).toBe(amount);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['12,50', 'EUR', 'Write the amount like 1234.56'],
  ['1.234,56', 'EUR', 'Write the amount like'],
  ['0,500', 'USD', 'Write the amount like'],
  ['-1', 'USD', 'Write the amount like'],
  ['1e3', 'USD', 'Write the amount like'],
  ['1.005', 'USD', 'USD has 2 decimal places'],
  ['15.000', 'KRW', 'KRW has no decimal places'],
  ['1,500', 'XRP', 'could be 1500 or 1.500'],
  ['1', 'DOGE', 'not known'],
])('%s of %s is refused, never rounded or guessed', (typed, currency, cause) => {
  expect(() => parseMoney(typed, currency, ASSETS)).toThrow(cause);
});

test.each([
  [
    'It is 150 USD, but the rail holds -7 (in smallest units).',
    'It is 1.50 USD, but the rail holds -0.07 USD.',
  ],
  ['Reversed 5 XRP (in smallest units): fee 15 USD', 'Reversed 0.000005 XRP: fee 15 USD'],
  ['Accepted a charge of 15 USD.', 'Accepted a charge of 15 USD.'],
])('only the amounts that are said to be in smallest units are converted in: %s', (said, shown) => {
  expect(inMajorUnits(said, ASSETS)).toBe(shown);
});
