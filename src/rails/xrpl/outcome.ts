// What became of a payout. Only a validated ledger decides, and a ledger that cannot be searched
// decides nothing.

import type { Observation } from '../observation.js';
import { liveAttempts, type Attempt, type Transfer } from '../rail.js';
import type { History } from './history.js';
import { gapsIn, type Range } from './ledger-ranges.js';
import { lowestFee, type View } from './ledger-view.js';
import { LIFETIME_LEDGERS, planOf, sequenceOf } from './plan.js';
import { sightingOf, type Validated } from './transactions.js';

/** Ledgers' close times are rounded, and our own clock may be wrong. */
const CLOCK_SKEW_MS = 600_000;

interface Lookout {
  view: View;
  history: History;
  pollMs: number;
  maxFee: bigint;
}

export async function outcomeOf(transfer: Transfer, lookout: Lookout): Promise<Observation> {
  const sequence = sequenceOf(transfer.attempts);
  if (sequence === undefined) return forgotten(transfer, lookout);
  const { account } = lookout.view;
  if (!account)
    return { kind: 'unclear', reason: "The ledger does not have the signer's account." };
  return account.sequence > sequence
    ? used(transfer, sequence, lookout)
    : unused(transfer, sequence, lookout);
}

/** Its Sequence is used, so nothing more can land. What remains is to find what used it. */
async function used(
  { id, attempts }: Transfer,
  sequence: number,
  { view, history }: Lookout,
): Promise<Observation> {
  const { first, last } = lifetimeOf(attempts.filter(({ plan }) => plan.sequence !== undefined));
  const whileValid = await history.search({ first, last: Math.min(last, view.index) }, view);
  const own = whileValid.madeFor(id);
  if (own) return shownBy(own);

  const since = await history.search({ first, last: view.index }, view);
  const other = since.thatUsed(sequence);
  if (other) return other.operationId === id ? shownBy(other) : displacedBy(other, sequence);
  const cause = since.gap ? lacks(since.gap) : "The server's history does not show by what.";
  const reason = `Its Sequence ${sequence} has been used. ${cause}`;
  return { kind: 'unknowable', reason, quiet: true, evidence: { sequence } };
}

/** No validated ledger has it yet. It is on its way, waiting for its turn, lost or expired. */
function unused(transfer: Transfer, sequence: number, lookout: Lookout): Observation {
  const { view, maxFee } = lookout;
  const evidence = { sequence, validated_ledger: view.index };
  const live = liveAttempts(transfer);
  const sent = live.filter(({ purpose }) => purpose !== 'presumed');
  if (!isDue(sent, sequence, lookout)) return { kind: 'pending', tentative: true, evidence };
  if (view.index <= lifetimeOf(live).last) return { kind: 'repeatable', evidence };

  const [gap] = live.length > 0 ? gapsIn(lifetimeOf(live.slice(-1)), view.held) : [];
  if (gap) return { kind: 'unknowable', reason: lacks(gap), abandonable: true, evidence };

  const hadItsChance =
    view.account?.sequence === sequence &&
    lowestFee(view) <= maxFee &&
    sent
      .map(planOf)
      .some(({ expiry, notes }) => notes.behind === 0 && expiry - notes.ledger >= LIFETIME_LEDGERS);
  return { kind: 'absent', asOf: view.index, blameless: !hadItsChance, evidence };
}

/**
 * Whether it is worth sending again. A server takes Sequences in order, so one far behind would only
 * be turned away: it goes again each time that its distance has halved. After a server has lost
 * everything, the number sent doubles with each look, and no payout makes more than a few attempts.
 */
function isDue(sent: readonly Attempt[], sequence: number, { view, pollMs }: Lookout): boolean {
  const behind = sequence - view.frontier;
  const latest = sent.at(-1);
  if (behind < 0) return false;
  if (!latest) return behind === 0;

  const { expiry, notes } = planOf(latest);
  if (2 * behind > (notes.behind ?? 0)) return false;
  const triesInFront = sent.filter((each) => planOf(each).notes.behind === 0).length;
  const waitMs = pollMs * 2 ** Math.max(0, triesInFront - 1);
  return view.index > expiry || view.at >= latest.startedAt.getTime() + waitMs;
}

/** The database was restored to before it had a Sequence, so only its mark can find it. */
async function forgotten(
  { id, createdAt, attempts }: Transfer,
  { view, history }: Lookout,
): Promise<Observation> {
  const { last } = lifetimeOf(attempts);
  const start = await history.startOf(createdAt.getTime() - CLOCK_SKEW_MS, view);
  const first = start ?? view.held[0]?.first ?? view.index;
  const findings = await history.search({ first, last: Math.min(last, view.index) }, view);
  const own = findings.madeFor(id);
  if (own) return shownBy(own);

  const evidence = { searched_from: first, validated_ledger: view.index };
  if (start !== undefined && !findings.gap) return { kind: 'absent', asOf: view.index, evidence };
  const reason = findings.gap
    ? lacks(findings.gap)
    : "The server's history starts after the payout was made.";
  return { kind: 'unknowable', reason, quiet: view.index > last, evidence };
}

function shownBy(own: Validated): Observation {
  const reason = `Transaction ${own.hash} succeeded, and the ledger does not say what it delivered.`;
  return sightingOf(own) ?? { kind: 'unknowable', reason, quiet: true };
}

function displacedBy({ hash }: Validated, sequence: number): Observation {
  const detail = `Transaction ${hash}, which was not made for this payout, used Sequence ${sequence}.`;
  return {
    kind: 'declined',
    failure: { code: 'rejected_by_provider', detail, providerCode: 'tefPAST_SEQ' },
    fault: { detail: `Something else has used the signer. ${detail}`, pause: true },
    evidence: { sequence, used_by: hash },
  };
}

/** The ledgers that could hold one of these attempts. */
function lifetimeOf(attempts: readonly Attempt[]): Range {
  const plans = attempts.map(planOf);
  return {
    first: Math.min(...plans.map(({ notes }) => notes.ledger + 1)),
    last: Math.max(...plans.map(({ expiry }) => expiry)),
  };
}

function lacks({ first, last }: Range): string {
  return `The server lacks ledgers ${first} to ${last}. Set rpc_url to one that has them.`;
}
