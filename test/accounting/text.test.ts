import fc from 'fast-check';
import { inert } from '../../src/accounting/settlement-formats.js';
import { dayIn, endOfDay } from '../../src/platform/calendar.js';

test('no separator makes a formula out of any text, and only apostrophes are added', () => {
  const unit = fc.constantFrom(...'=+-@;\t\r\n" a1');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      for (const cell of inert(text).split(/[;\t\r\n]/)) expect(cell).not.toMatch(/^[ "]*[=+\-@]/);
      expect(inert(text).replaceAll("'", '')).toBe(text);
    }),
    { seed: 4, numRuns: 500 },
  );
});

test.each([
  ['2024-12-31', 'UTC', '2025-01-01T00:00:00.000Z'],
  ['2024-03-10', 'America/New_York', '2024-03-11T04:00:00.000Z'],
  ['2024-09-07', 'America/Santiago', '2024-09-08T04:00:00.000Z'],
  ['2024-07-01', 'CET', '2024-07-01T22:00:00.000Z'],
])('%s in %s ends at %s', (day, zone, end) => {
  expect(endOfDay(day, zone).toISOString()).toBe(end);
});

test('a day ends with its last millisecond in every zone', () => {
  const times = fc.date({ min: new Date('2020'), max: new Date('2040'), noInvalidDate: true });
  fc.assert(
    fc.property(times, fc.constantFrom(...Intl.supportedValuesOf('timeZone')), (time, zone) => {
      const dayOf = dayIn(zone);
      const end = endOfDay(dayOf(time), zone);
      expect(dayOf(new Date(end.getTime() - 1))).toBe(dayOf(time));
      expect(dayOf(end) > dayOf(time)).toBe(true);
    }),
    { seed: 4, numRuns: 200 },
  );
});
