import { liveAttempts, type Attempt, type Purpose } from '../../rails/rail.js';
import { decide, ended, giveUp, type Decision } from './decision.js';
import {
  canAbandon,
  holdsSequence,
  mayHaveEffect,
  type Context,
  type Ending,
  type State,
} from './state.js';
import { isFinal } from './statuses.js';

export type Step =
  | { kind: 'attempt'; purpose: Purpose }
  | { kind: 'wait'; ms: number }
  | { kind: 'look_up' | 'take_turn' | 'expire' | 'rest' };

/** Resuming a connection wakes its work, so this only bounds the cost of a missed wake. */
const PAUSED_WAIT_MS = 15_000;

export const DEADLINE_PASSED: Ending = {
  status: 'failed',
  failure: { code: 'deadline_exceeded', detail: 'Its deadline passed before it could complete.' },
};

/**
 * What a worker should do now. It follows from the stored state alone, so a message that comes
 * twice or late can ask for nothing new. This is the only place that lets anything be sent.
 */
export function nextStep(state: State, context: Context): Step {
  const { operation, attempts } = state;
  const knownToRail = attempts.length > 0 || operation.origin === 'provider';
  if (isFinal(operation.status)) return { kind: knownToRail ? 'look_up' : 'rest' };
  if (operation.progress.restored) return { kind: 'attempt', purpose: 'presumed' };
  return mayHaveEffect(state) ? stepInDoubt(state, context) : stepWithNoEffect(state, context);
}

/** Something may have happened. Only a look-up can clear the way for another attempt. */
function stepInDoubt(state: State, context: Context): Step {
  const { cleared, ending } = state.operation.progress;
  if (cleared && ending) {
    if (mayAbandon(state, context)) return { kind: 'attempt', purpose: 'abandon' };
  } else if (cleared === 'repeat' && mayRepeat(state, context)) {
    return { kind: 'attempt', purpose: 'execute' };
  }
  return { kind: 'look_up' };
}

function stepWithNoEffect(state: State, context: Context): Step {
  const { status, kind, deadline, refundTurn, progress } = state.operation;
  const untilSendMs = context.paused ? PAUSED_WAIT_MS : (progress.sendAt ?? 0) - context.now;
  if (progress.ending) {
    return untilSendMs > 0
      ? { kind: 'wait', ms: untilSendMs }
      : { kind: 'attempt', purpose: 'abandon' };
  }

  const untilDeadlineMs = deadline.getTime() - context.now;
  if (untilDeadlineMs <= 0) return { kind: 'expire' };
  if (status === 'held') return { kind: 'wait', ms: untilDeadlineMs };
  if (untilSendMs > 0) return { kind: 'wait', ms: Math.min(untilSendMs, untilDeadlineMs) };
  if (kind === 'refund' && context.rail.serialRefunds && !refundTurn) return { kind: 'take_turn' };
  return { kind: 'attempt', purpose: 'execute' };
}

/** A repeat is harmless only while every live attempt is still covered by the rail's protection. */
export function mayRepeat(state: State, { now, paused }: Context): boolean {
  const live = liveAttempts(state);
  const { status, deadline } = state.operation;
  const wouldBeFirst = live.every(({ purpose }) => purpose === 'presumed');
  return (
    !paused &&
    status !== 'held' &&
    live.length > 0 &&
    live.every(({ plan }) => now < (plan.repeatableUntil ?? 0)) &&
    !(wouldBeFirst && now >= deadline.getTime())
  );
}

/** On a chain, abandoning is itself a signed transaction, which a pause stops. */
export function mayAbandon(state: State, context: Context): boolean {
  return canAbandon(state, context) && !(context.paused && holdsSequence(state));
}

/**
 * Starts an attempt. Preparing it took time, so the step is checked again, and undefined means that
 * the attempt is no longer allowed.
 */
export function begin(
  state: State,
  attempt: Attempt,
  providerId: string | undefined,
  context: Context,
): Decision | undefined {
  const step = nextStep(state, context);
  if (step.kind !== 'attempt' || step.purpose !== attempt.purpose) return undefined;

  const { operation } = state;
  const isFresh = liveAttempts(state).length === 0 || attempt.purpose === 'presumed';
  const isFirst = operation.status === 'accepted' && attempt.purpose !== 'presumed';
  const lookWaitMs = isFresh ? undefined : operation.progress.lookWaitMs;
  const verdict = {
    status: isFirst ? ('processing' as const) : operation.status,
    facts: { providerId: providerId ?? operation.providerId },
    progress: { restored: undefined, cleared: undefined, lookAt: undefined, lookWaitMs },
    started: attempt,
  };
  return decide(state, verdict, context);
}

/** The deadline has passed with nothing live. A payment that nobody approved is canceled. */
export function expire(state: State, context: Context): Decision {
  const isHeld = state.operation.status === 'held';
  return decide(
    state,
    isHeld ? ended({ status: 'canceled' }) : giveUp(state, DEADLINE_PASSED),
    context,
  );
}

export function takeTurn(state: State, context: Context): Decision {
  return decide(state, { facts: { refundTurn: true } }, context);
}
