import fc from 'fast-check';
import { fingerprint } from '../../src/idempotency/fingerprint.js';
import { parseKey } from '../../src/idempotency/key.js';

fc.configureGlobal({ seed: 20270102, numRuns: 300 });

const scalars = [fc.string(), fc.integer(), fc.boolean()];
const names = fc.oneof(fc.string(), fc.constantFrom('__proto__', 'constructor', 'toJSON'));
const bodies = fc.object({ key: names, values: scalars, maxDepth: 3 });
const hex = (body, params = {}) => fingerprint(params, body);

function respelled(value) {
  if (Array.isArray(value)) return value.map(respelled);
  if (typeof value !== 'object') return value;
  const members = Object.entries(value).map(([name, member]) => [name, respelled(member)]);
  return Object.fromEntries([['an absent field\n', null], ...members.reverse()]);
}

test('order and nulls make no difference, at any depth', () => {
  fc.assert(fc.property(bodies, (body) => hex(respelled(body)) === hex(body)));
});

test('any other value under any name makes one', () => {
  fc.assert(
    fc.property(
      bodies,
      names,
      fc.uniqueArray(fc.oneof(...scalars), { minLength: 2 }),
      (body, name, [a, b]) => {
        const withValue = (value) => ({
          nested: Object.fromEntries([...Object.entries(body), [name, value]]),
        });
        return hex(withValue(a)) !== hex(withValue(b));
      },
    ),
  );
});

test('stored fingerprints stay valid', () => {
  // SHA-256 of {"body":{"amount":"1000","currency":"USD"},"params":{"id":"pay_1"}}
  expect(hex({ currency: 'USD', amount: '1000' }, { id: 'pay_1' })).toBe(
    'f1a8b7bea2c4af6ad3e380fb73078b5dbb98c65885ad8205324dff363807dec2',
  );
});

test('any key survives being quoted', () => {
  const keys = fc.string({ unit: 'grapheme-ascii', minLength: 1, maxLength: 300 });
  fc.assert(fc.property(keys, (key) => parseKey(JSON.stringify(key)) === key));
});
