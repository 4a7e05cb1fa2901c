import { contradictsLate } from '../../src/payments/machine/aftermath.js';

const money = { amount: 1000n, currency: 'USD' };
const failed = (code, voidedAt = null) => ({
  operation: { status: 'failed', failure: { code } },
  attempts: [{ voidedAt }],
});

test.each([
  ['the rail declined it', 'pending', false, failed('declined')],
  ['the rail declined it', 'completed', true, failed('declined')],
  [
    'the rail said that it never arrived',
    'pending',
    true,
    failed('provider_unavailable', new Date()),
  ],
  ['an operator failed it', 'pending', true, failed('resolved_by_operator')],
])('after %s, a late "%s" needs an operator: %s', (_ending, kind, expected, state) => {
  expect(contradictsLate(state, { kind, money })).toBe(expected);
});
