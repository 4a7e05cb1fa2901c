// What an observation means for an operation. Two rules hold throughout:
//
// - Only the rail's explicit word completes or fails an operation that may have had an effect.
//   Silence, however long, ends in a case for an operator and never in `failed`.
// - An attempt is live until it is proved to have had no effect. While one is, `next-step.ts` sends
//   nothing but repeats that the rail makes harmless.

import type {
  Absent,
  Observation,
  Refused,
  Sighting,
  Unknowable,
} from '../../rails/observation.js';
import { liveAttempts, type Attempt } from '../../rails/rail.js';
import { aftermath } from './aftermath.js';
import { both, decide, ended, giveUp, type Decision, type Verdict } from './decision.js';
import { DEADLINE_PASSED, mayAbandon, mayRepeat } from './next-step.js';
import {
  ATTEMPT_BUDGET,
  isEarly,
  LOOK_UP_BUDGET,
  lookBy,
  lookLater,
  SEND_BUDGET,
  sendLater,
} from './pacing.js';
import { factsOf, isSighting, mismatchOf, seenOf } from './sighting.js';
import { canAbandon, type Concern, type Context, type Ending, type State } from './state.js';
import { isFinal } from './statuses.js';

/** Where an observation came from: the answer to an attempt, a look-up, or preparing an attempt. */
export type Source = Attempt | 'look_up' | 'prepare';

/** How long after an attempt expires the rail's clock can be expected to show it. */
const CLOCK_MARGIN_MS = 100;

const CANCELED_AT_PROVIDER: Ending = {
  status: 'failed',
  failure: { code: 'canceled_at_provider', detail: 'It was called off at the provider.' },
};

export function observe(
  state: State,
  observation: Observation,
  source: Source,
  context: Context,
): Decision {
  const heard = { progress: { heardAt: context.now } };
  if (isFinal(state.operation.status)) {
    return decide(state, both(heard, aftermath(state, observation, context)), context);
  }
  const { fault } = observation;
  const stillFaulted = showsHealth(observation) ? undefined : state.operation.progress.faulted;
  const exists = observation.kind === 'unknowable' && observation.exists;
  const seen =
    state.operation.progress.seen ?? (exists ? ({ kind: 'pending' } as const) : undefined);
  const afresh = {
    fault,
    progress: { seen, cleared: undefined, faulted: fault ? true : stillFaulted },
  };
  const verdict = both(both(heard, afresh), judge(state, observation, source, context));
  return decide(state, keepingHold(state, verdict), context);
}

/** Notes that the rail has shown an open operation, if that is news. It changes no status. */
export function remember(
  state: State,
  observation: Observation,
  context: Context,
): Decision | undefined {
  const { status, progress } = state.operation;
  const seen = isSighting(observation) ? seenOf(observation) : undefined;
  const isNews =
    !progress.seen || (seen?.kind === 'completed' && progress.seen.kind !== 'completed');
  if (!seen || !isNews || isFinal(status)) return undefined;
  return decide(state, { progress: { seen, cleared: undefined } }, context);
}

/** Whether the rail took the call, which ends a fault of its connection. */
export function showsHealth({ kind, fault }: Observation): boolean {
  return !fault && kind !== 'unclear' && kind !== 'refused';
}

function judge(state: State, observation: Observation, source: Source, context: Context): Verdict {
  if (isSighting(observation)) return sighted(state, observation, source, context);
  switch (observation.kind) {
    case 'refused':
      return refused(state, observation, source, context);
    case 'absent':
      return absent(state, observation, source, context);
    case 'repeatable':
      return repeatable(state, source, context);
    case 'unclear':
      return unclear(state, observation.reason, source, context);
    case 'unknowable':
      return unknowable(state, observation, context);
  }
}

/** The rail shows the operation. */
function sighted(state: State, sighting: Sighting, source: Source, context: Context): Verdict {
  const { operation } = state;
  const seen = seenOf(sighting) ?? operation.progress.seen;
  const shown = {
    facts: factsOf(operation, sighting),
    progress: { seen, silences: undefined, concern: undefined },
  };

  const mismatch = mismatchOf(operation, sighting);
  if (mismatch) return both(shown, needsOperator(state, mismatch, context));
  if (operation.progress.seen?.kind === 'completed' && sighting.kind !== 'completed') {
    const summary = `The rail showed it completed, and now shows it ${sighting.kind}.`;
    return needsOperator(state, { kind: 'outcome_unknown', summary }, context);
  }

  switch (sighting.kind) {
    case 'completed':
      return both(shown, {
        status: 'completed',
        facts: { settledAmount: operation.amount },
        waitMs: sighting.lookAgainMs,
      });
    case 'declined':
      return both(shown, ended({ status: 'failed', failure: sighting.failure }));
    case 'abandoned':
      return both(shown, ended(operation.progress.ending ?? CANCELED_AT_PROVIDER));
    case 'confirmed':
      return both(shown, { ...poll(state, context), status: 'confirmed' });
    case 'declining':
    case 'pending':
      return both(shown, { ...undecided(state, sighting, source, context), status: 'processing' });
  }
}

/** The rail holds it open. It is called off if that is wanted and possible, and otherwise watched. */
function undecided(
  state: State,
  sighting: Sighting & { kind: 'pending' | 'declining' },
  source: Source,
  context: Context,
): Verdict {
  const { deadline, progress } = state.operation;
  const overdue = context.now >= deadline.getTime();
  let { ending } = progress;
  if (sighting.kind === 'declining') ending ??= { status: 'failed', failure: sighting.failure };
  else if (overdue && sighting.nextAction && canAbandon(state, context)) ending ??= DEADLINE_PASSED;

  const underWay = liveAttempts(state).some(({ purpose }) => purpose === 'abandon');
  const concern = stuckness(
    state,
    sighting.kind === 'pending' ? sighting.stuck : undefined,
    overdue && !ending,
  );
  if (ending && !underWay && mayAbandon(state, context) && source !== 'prepare') {
    return { progress: { ending, concern, cleared: 'abandon' } };
  }
  return both(poll(state, context), { progress: { ending, concern } });
}

/** One attempt, or the making of one, came to nothing. That says nothing of any other attempt. */
function refused(state: State, refusal: Refused, source: Source, context: Context): Verdict {
  const voided = liveAttempts(state).filter((attempt) => attempt === source);
  const { seen, restored } = state.operation.progress;
  if (seen || restored || liveAttempts(state).length > voided.length) {
    const later = lookLater(state, context);
    const waitMs = Math.max(later.waitMs, refusal.retryAfterMs ?? 0);
    return both(patience(state, refusal.failure.detail, context), { ...later, waitMs, voided });
  }
  return { ...withNoEffect(state, refusal, context), voided };
}

/** The rail has nothing. That is proof only for attempts that could no longer take effect by then. */
function absent(state: State, absence: Absent, source: Source, context: Context): Verdict {
  const { asOf, blameless } = absence;
  const { seen } = state.operation.progress;
  if (seen) {
    const summary = 'The rail showed it before, and now says that it has no such transfer.';
    const vanished = seen.kind === 'completed' ? seen : { ...seen, kind: 'vanished' as const };
    const concern = { kind: 'outcome_unknown', summary } as const;
    return both(needsOperator(state, concern, context), { progress: { seen: vanished } });
  }

  const live = liveAttempts(state);
  const voided = live.filter(({ plan }) => plan.expiry !== undefined && asOf > plan.expiry);
  if (voided.length === live.length) {
    const detail = 'No attempt reached the provider.';
    const nothing = { retryable: true, failure: { code: 'provider_unavailable', detail } } as const;
    return { ...withNoEffect(state, { ...nothing, throttled: blameless }, context), voided };
  }

  const provableAt = Math.max(...live.map(({ plan }) => plan.answerBy)) + CLOCK_MARGIN_MS;
  if (context.now < provableAt) {
    return { ...lookBy(provableAt, state, context), status: 'unknown', voided };
  }
  const reason = "The rail's clock has not yet passed the attempt's expiry.";
  return { ...unclear(state, reason, source, context), status: 'unknown', voided };
}

/** It is certain that nothing has happened: try again, or give up. */
function withNoEffect(
  state: State,
  { failure, retryable, retryAfterMs, throttled, stuck, fault }: Omit<Refused, 'kind'>,
  context: Context,
): Verdict {
  const { status, progress } = state.operation;
  // A fault of the connection is no fault of the operation, which waits for it to be mended.
  const tries = (progress.tries ?? 0) + (fault || throttled || stuck ? 0 : 1);
  const spent = tries >= SEND_BUDGET;
  const blocked = stuck ? ({ kind: 'stuck', summary: stuck } as const) : undefined;
  const settled = { progress: { tries, silences: undefined, concern: blocked } };
  const again = both(settled, sendLater(state, context, retryAfterMs));

  if (status === 'held') return again;
  if (progress.ending) {
    const summary = `Its nonce or Sequence cannot be used up: ${failure.detail}`;
    const concern = spent ? ({ kind: 'stuck', summary } as const) : undefined;
    return both(both(again, giveUp(state, progress.ending)), { progress: { concern } });
  }
  if (spent || (!retryable && !fault))
    return both(settled, giveUp(state, { status: 'failed', failure }));
  return { ...again, status: status === 'accepted' ? status : 'processing' };
}

/** The latest attempt has not landed, and the rail would not let a repeat of it count twice. */
function repeatable(state: State, source: Source, context: Context): Verdict {
  const { status, deadline, progress } = state.operation;
  const overdue = context.now >= deadline.getTime();
  const neverSent = liveAttempts(state).every(({ purpose }) => purpose === 'presumed');
  const ending =
    progress.ending ??
    (overdue && neverSent && canAbandon(state, context) ? DEADLINE_PASSED : undefined);
  const allowed = ending ? mayAbandon(state, context) : mayRepeat(state, context);
  const verdict = both(
    { status: status === 'confirmed' ? 'processing' : status, progress: { ending } },
    status === 'unknown' || !allowed
      ? patience(state, 'Its attempts have not taken effect.', context)
      : { progress: { concern: stuckness(state, undefined, false) } },
  );

  // A repeat follows only a look-up, and look-ups are paced, so repeats can never spin.
  if (source !== 'look_up' || !allowed) return both(verdict, poll(state, context));
  const pace = state.attempts.length < ATTEMPT_BUDGET ? {} : lookLater(state, context);
  return both(both(verdict, pace), { progress: { cleared: 'repeat' } });
}

/** Nothing was learned. What the rail showed earlier stands until the budget of look-ups is spent. */
function unclear(state: State, reason: string, source: Source, context: Context): Verdict {
  const later = lookLater(state, context);
  const verdict = source === 'look_up' ? both(later, patience(state, reason, context)) : later;
  return state.operation.progress.seen ? verdict : { ...verdict, status: 'unknown' };
}

function unknowable(state: State, { reason, abandonable }: Unknowable, context: Context): Verdict {
  if (abandonable && state.operation.progress.ending && mayAbandon(state, context)) {
    return { progress: { cleared: 'abandon' } };
  }
  const summary = `${reason} Ask the provider what happened, then resolve it.`;
  const verdict = needsOperator(state, { kind: 'outcome_unknown', summary }, context);
  const forgotten = liveAttempts(state).some(({ purpose }) => purpose === 'presumed');
  if (!forgotten || state.operation.progress.concern?.summary === summary) return verdict;
  const detail =
    'The database was restored, and no look-up can tell what was sent since the backup.';
  return { ...verdict, fault: { detail, pause: true } };
}

/** Counts one more try that settled nothing. When the budget is spent, an operator is asked. */
function patience(state: State, reason: string, context: Context): Verdict {
  const { operation } = state;
  const silences = (operation.progress.silences ?? 0) + (isEarly(state, context) ? 0 : 1);
  if (silences < LOOK_UP_BUDGET) return { progress: { silences } };
  const summary = `Its outcome could not be learned. ${reason}`;
  const { concern } = operation.progress;
  const kept = concern?.kind === 'amount_mismatch' || concern?.kind === 'outcome_unknown';
  return {
    status: 'unknown',
    progress: { silences, concern: kept ? concern : { kind: 'outcome_unknown', summary } },
  };
}

/** Look-ups go on meanwhile, and the case closes by itself if one of them settles the matter. */
function needsOperator(state: State, concern: Concern, context: Context): Verdict {
  return both(lookLater(state, context), { status: 'unknown', progress: { concern } });
}

function poll(state: State, context: Context): Verdict {
  const { pollMs } = context.rail;
  const pace = pollMs
    ? { waitMs: pollMs }
    : lookBy(state.operation.deadline.getTime(), state, context);
  return { ...pace, routine: true };
}

function stuckness(
  { attempts }: State,
  reported: string | undefined,
  overdue: boolean,
): Concern | undefined {
  let summary = reported;
  if (attempts.length >= ATTEMPT_BUDGET) summary ??= 'Many attempts have not brought it to an end.';
  if (overdue) summary ??= 'It is still pending at the rail, past its deadline.';
  return summary === undefined ? undefined : { kind: 'stuck', summary };
}

/**
 * A held payment is looked up only after a restore, and stays held unless the rail shows it. If an
 * operator must be asked, it can no longer return to `held`, so it may complete but never be sent.
 */
function keepingHold({ operation }: State, verdict: Verdict): Verdict {
  const { status = 'unknown', progress } = verdict;
  if (operation.status !== 'held' || status !== 'unknown' || progress?.seen) return verdict;
  return progress?.concern
    ? both(verdict, { progress: { ending: { status: 'canceled' } } })
    : { ...verdict, status: 'held' };
}
