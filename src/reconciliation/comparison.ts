// What counts as a difference between an operation and the other side's records of it.

import { isFinal, isVoid } from '../payments/machine/statuses.js';
import type { Operation } from '../payments/operation.entity.js';
import type { DiscrepancyKind, Finding } from './discrepancy.entity.js';
import { covers, type Reconciliation, type Window } from './reconciliation.entity.js';
import type { Theirs } from './records.js';

/** How far a provider's clock may be from ours. */
export const CLOCK_MARGIN_MS = 5 * 60_000;

export const OURS_FIELDS = [
  'id',
  'paymentId',
  'kind',
  'origin',
  'status',
  'amount',
  'currency',
  'settledAmount',
  'reversedAmount',
  'feeAmount',
  'feeCurrency',
  'providerId',
  'createdAt',
  'endedAt',
] as const;
export type Ours = Pick<Operation, (typeof OURS_FIELDS)[number]>;

/** An operation, and all the records that were matched to it. */
export interface Pair {
  ours: Ours;
  records: Theirs[];
}

/** The record shows that money moved. */
export function hasEffect({ status, amount }: Theirs): boolean {
  return (status === 'completed' || status === 'confirmed') && amount > 0n;
}

/** Of an operation that ended after the run began, the records may be older than what we know. */
export function isSettled({ status, endedAt }: Ours, run: Reconciliation): boolean {
  return isFinal(status) && endedAt !== null && endedAt <= run.createdAt;
}

/** The stretch of the provider's time in which any record of an ended operation lies. */
export function lifeOf({ createdAt, endedAt }: Ours): Window {
  const end = endedAt ?? createdAt;
  return [createdAt.getTime() - CLOCK_MARGIN_MS, end.getTime() + CLOCK_MARGIN_MS];
}

/** The other side has a fee that we have not heard of. A look-up may bring it. */
export function lacksFee({ ours, records }: Pair): boolean {
  const isCharged = (record: Theirs) => hasEffect(record) && (record.feeAmount ?? 0n) !== 0n;
  return ours.status === 'completed' && ours.feeAmount === null && records.some(isCharged);
}

/** The operation's own record was not read, so it may lie outside what was listed. */
export function lacksOwnRecord({ ours, records }: Pair): boolean {
  if (ours.origin === 'provider') return false;
  return !records.some(({ providerId }) => providerId === (ours.providerId ?? providerId));
}

/** The gravest difference in a pair, if there is one. */
export function compare({ ours, records }: Pair, run: Reconciliation): Finding | undefined {
  const effects = records.filter(hasEffect);
  const [effect] = effects;
  if (effects.length > 1) return duplicate(ours, effects);
  if (effect && (ours.status === 'held' || ours.status === 'accepted')) {
    return statusMismatch(ours, effect);
  }
  if (!isSettled(ours, run)) return undefined;

  // A rail may list each step of a transfer, and then its last word counts.
  const declined = records.filter(({ status }) => status === 'declined');
  if (isVoid(ours.status)) {
    const live = effect ?? (declined[0] ? undefined : records.find(isPending));
    if (live) return statusMismatch(ours, live);
    return declined.length === 1 && declined[0] ? feeMismatch(ours, declined[0]) : undefined;
  }
  if (effect) return amountMismatch(ours, effect) ?? feeMismatch(ours, effect);

  // Once all of it has been reversed, a rail may well show it as never having happened.
  if (ours.reversedAmount >= moved(ours)) return undefined;
  const shown = declined[0] ?? records[0];
  if (!shown) return isExpected(ours, run) ? missingAtRail(ours) : undefined;
  const deliveredNothing = shown.status === 'completed';
  return deliveredNothing ? amountMismatch(ours, shown) : statusMismatch(ours, shown);
}

export function missingHere(record: Theirs, run: Reconciliation): Finding {
  const { providerId, kind, at } = record;
  const what = kind === null || kind === 'outgoing' ? 'transfer' : kind;
  return {
    kind: 'missing_here',
    subject: `${run.connectionId}/${providerId}`,
    signature: `missing_here ${money(record)}`,
    paymentId: null,
    operationId: null,
    providerId,
    ours: null,
    theirs: theirsView(record),
    summary: `The provider has a ${what} of ${money(record)} (in smallest units), ${providerId}, that is not known here.`,
    at,
  };
}

/** Whether the records that were read must hold one of this completed operation. */
function isExpected(ours: Ours, run: Reconciliation): boolean {
  // Its end is when we heard of it, which says nothing of when the provider made it.
  if (ours.origin === 'provider') return false;
  if (run.source === 'rail') return true;
  // A statement cannot be asked for more days, and one near its edge may be in the next.
  return lifeOf(ours).every((time) => covers(run, new Date(time)));
}

function missingAtRail(ours: Ours): Finding {
  const summary = `The ${ours.kind} is completed here, but the provider has no record of it.`;
  return about(ours, undefined, 'missing_at_rail', summary);
}

function duplicate(ours: Ours, effects: Theirs[]): Finding {
  const isOwn = ({ providerId }: Theirs) => providerId === ours.providerId;
  const extra = effects.findLast((record) => !isOwn(record)) ?? effects.at(-1);
  const summary = `The provider has carried out this ${ours.kind} ${effects.length} times.`;
  const finding = about(ours, extra, 'duplicate_at_rail', summary);
  const all = { count: effects.length, provider_ids: effects.map(({ providerId }) => providerId) };
  return { ...finding, theirs: { ...finding.theirs, ...all } };
}

function statusMismatch(ours: Ours, record: Theirs): Finding {
  const summary = `The ${ours.kind} is ${ours.status} here, but ${record.status} at the provider.`;
  return about(ours, record, 'status_mismatch', summary);
}

function amountMismatch(ours: Ours, record: Theirs): Finding | undefined {
  const here = money({ amount: moved(ours), currency: ours.currency });
  if (here === money(record)) return undefined;
  const summary = `The ${ours.kind} is for ${here} here, but ${money(record)} at the provider (in smallest units).`;
  return about(ours, record, 'amount_mismatch', summary);
}

function feeMismatch(ours: Ours, record: Theirs): Finding | undefined {
  const [here, there] = [feeOf(ours), feeOf(record)];
  if (!here || !there || money(here) === money(there)) return undefined;
  // A statement names no currency for a fee, nor tells one that was given back from one that was taken.
  const mayAgree = here.currency !== there.currency || here.amount === -there.amount;
  if (record.line !== null && mayAgree) return undefined;
  const summary = `The ${ours.kind}'s fee is ${money(here)} here, but ${money(there)} at the provider (in smallest units).`;
  return about(ours, record, 'amount_mismatch', summary);
}

function about(
  ours: Ours,
  record: Theirs | undefined,
  kind: DiscrepancyKind,
  summary: string,
): Finding {
  return {
    kind,
    subject: ours.id,
    signature: record ? `${kind} ${record.providerId} ${record.status} ${money(record)}` : kind,
    paymentId: ours.paymentId,
    operationId: ours.id,
    providerId: record?.providerId ?? ours.providerId,
    ours: sideView({ ...ours, amount: moved(ours) }),
    theirs: record ? theirsView(record) : null,
    summary,
    at: record?.at ?? ours.endedAt,
  };
}

function theirsView(record: Theirs): object {
  return { ...sideView(record), at: record.at, row: record.line ?? undefined };
}

function sideView(side: Ours | Theirs): object {
  const { kind, status, amount, currency, providerId } = side;
  const fee = feeOf(side);
  return {
    kind,
    status,
    amount: amount.toString(),
    currency,
    fee: fee ? { amount: fee.amount.toString(), currency: fee.currency } : null,
    provider_id: providerId,
  };
}

function feeOf({ feeAmount, feeCurrency, currency }: Ours | Theirs) {
  return feeAmount === null ? undefined : { amount: feeAmount, currency: feeCurrency ?? currency };
}

function moved({ settledAmount, amount }: Ours): bigint {
  return settledAmount ?? amount;
}

function isPending({ status }: Theirs): boolean {
  return status === 'pending';
}

function money({ amount, currency }: { amount: bigint; currency: string }): string {
  return `${amount} ${currency}`;
}
