// What a change to an operation means for the books. Each figure is a difference between the
// operation before and after, so it is the same whoever or whatever caused the change.

import { post, type Posting } from '../../ledger/postings.js';
import type { Write } from '../../platform/database/write.js';
import { isFinal, isVoid } from '../machine/statuses.js';
import type { Operation } from '../operation.entity.js';
import { adjustRefundTotals } from './operation-writes.js';
import { adjustPayoutTotal } from './payout-totals.js';

const inFlight = ({ status, amount }: Operation) => (isFinal(status) ? 0n : amount);
const settled = ({ settledAmount }: Operation) => settledAmount ?? 0n;
const reversed = ({ reversedAmount }: Operation) => reversedAmount;
const kept = (operation: Operation) => settled(operation) - reversed(operation);
/** What has moved or still may. */
const committed = (operation: Operation) => inFlight(operation) + kept(operation);
/** A fee can change until the end, so it is posted only then. */
const finalFee = ({ status, feeAmount }: Operation) => (isFinal(status) ? (feeAmount ?? 0n) : 0n);
/** A payout that was reversed still counts against the day's limit. */
const paidOut = ({ status, settledAmount, amount }: Operation) =>
  isVoid(status) ? 0n : (settledAmount ?? amount);

/** `before` is undefined for an operation that is new. */
export function bookkeeping(before: Operation | undefined, after: Operation): Write[] {
  const rise = (figure: (operation: Operation) => bigint) =>
    figure(after) - (before ? figure(before) : 0n);
  const { id, merchantId, connectionId, kind, currency, paymentId, updatedAt } = after;
  const pending = kind === 'charge' ? 'pending_in' : 'pending_out';
  const [payer, payee] =
    kind === 'charge' ? (['customers', 'balance'] as const) : (['balance', 'customers'] as const);

  const postings: Posting[] = [
    {
      type: 'in_flight',
      fromAccount: 'expected',
      toAccount: pending,
      amount: rise(inFlight),
      currency,
    },
    {
      type: 'released',
      fromAccount: pending,
      toAccount: 'expected',
      amount: -rise(inFlight),
      currency,
    },
    { type: kind, fromAccount: payer, toAccount: payee, amount: rise(settled), currency },
    { type: 'reversal', fromAccount: payee, toAccount: payer, amount: rise(reversed), currency },
    {
      type: 'fee',
      fromAccount: 'balance',
      toAccount: 'fees',
      amount: rise(finalFee),
      currency: after.feeCurrency ?? currency,
    },
    // A refund can give some of its charge's fee back.
    {
      type: 'fee',
      fromAccount: 'fees',
      toAccount: 'balance',
      amount: -rise(finalFee),
      currency: after.feeCurrency ?? currency,
    },
  ];
  const source = { merchantId, connectionId, sourceId: id, at: updatedAt };
  const writes = postings
    .filter(({ amount }) => amount > 0n)
    .map((posting) => post(source, posting));

  if (kind === 'refund' && (rise(committed) !== 0n || rise(kept) !== 0n)) {
    const capped = !before && after.origin !== 'provider';
    const totals = { reserved: rise(committed), refunded: rise(kept), capped };
    writes.push(adjustRefundTotals.of({ id: paymentId, merchantId, ...totals }));
  }
  if (kind === 'payout' && rise(paidOut) !== 0n) {
    writes.push(adjustPayoutTotal.of({ ...after, amount: rise(paidOut) }));
  }
  return writes;
}
