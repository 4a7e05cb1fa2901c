import fc from 'fast-check';
import { classicAddressToXAddress, encodeAccountID } from 'xrpl';
import { canonicalDestination } from '../../../src/rails/destination-spelling.js';
import { gapsIn, readRanges } from '../../../src/rails/xrpl/ledger-ranges.js';

const SEEDED = { seed: 589, numRuns: 200 };

const addresses = fc.uint8Array({ minLength: 20, maxLength: 20 }).map(encodeAccountID);
const tags = fc.option(fc.nat(2 ** 32 - 1), { nil: undefined });
const ranges = fc.record({ first: fc.nat(40), last: fc.nat(40) });
const has = (list, index) => list.some(({ first, last }) => first <= index && index <= last);

test('every spelling of an address and tag is one destination', () => {
  fc.assert(
    fc.property(addresses, tags, fc.boolean(), (address, tag, forTests) => {
      const spellings = [
        { address, tag: tag ?? null },
        { address, tag: tag?.toString() },
        { address: classicAddressToXAddress(address, tag ?? false, forTests) },
        { address: classicAddressToXAddress(address, tag ?? false, forTests), tag },
        { address: classicAddressToXAddress(address, false, forTests), tag },
      ];
      for (const each of spellings) expect(canonicalDestination(each)).toEqual({ address, tag });
    }),
    SEEDED,
  );
});

test('an X-address with another tag beside it is spelled like neither', () => {
  const address = classicAddressToXAddress(encodeAccountID(Buffer.alloc(20, 1)), 1, false);
  expect(canonicalDestination({ address, tag: 2 })).toEqual({ address, tag: 2 });
});

test('no destination, however odd, breaks the fingerprint', () => {
  const odd = fc.record({ address: fc.oneof(addresses, fc.jsonValue()), tag: fc.jsonValue() });
  fc.assert(
    fc.property(odd, (destination) => typeof canonicalDestination(destination) === 'object'),
    SEEDED,
  );
});

test('a ledger is in a gap exactly when it is wanted and the server does not list it', () => {
  fc.assert(
    fc.property(ranges, fc.array(ranges), (wanted, held) => {
      const listed = held.map(({ first, last }) => (first === last ? first : `${first}-${last}`));
      const gaps = gapsIn(wanted, readRanges(listed.join(',')));
      for (let index = 0; index <= 41; index += 1) {
        expect(has(gaps, index)).toBe(has([wanted], index) && !has(held, index));
      }
    }),
    SEEDED,
  );
});

test.each(['empty', '', '5-', '1e3-2e3', undefined])('%p lists no ledger', (text) => {
  expect(readRanges(text)).toEqual([]);
});
