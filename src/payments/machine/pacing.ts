import { nextWaitMs } from '../../platform/backoff.js';
import type { Verdict } from './decision.js';
import type { Context, State } from './state.js';

/** Tries that come to nothing before an operation fails: about half a minute by default. */
export const SEND_BUDGET = 6;
/** Fruitless look-ups in a row before an operator is asked: about 20 seconds by default. */
export const LOOK_UP_BUDGET = 5;
/** Attempts before an operator is asked. It leaves a chain room for many fee increases. */
export const ATTEMPT_BUDGET = 25;

/** Waits stop growing at this many times the first: ten minutes by default. */
const SLOWEST = 600;
/** A connection's fault is tried again sooner, since a person is probably mending it. */
const SLOWEST_UNDER_FAULT = 30;

function grow(
  lastMs: number | undefined,
  { retryBaseMs, random }: Context,
  slowest: number,
): number {
  return nextWaitMs(lastMs, { baseMs: retryBaseMs, capMs: retryBaseMs * slowest }, random);
}

/** A look-up that someone prompted spends no budget, and leaves the schedule as it was. */
export function isEarly({ operation }: State, { now }: Context): boolean {
  return now < (operation.progress.lookAt ?? 0);
}

export function lookLater(state: State, context: Context): Verdict & { waitMs: number } {
  const { lookAt = 0, lookWaitMs: lastMs } = state.operation.progress;
  if (isEarly(state, context)) return { waitMs: lookAt - context.now };
  const lookWaitMs = grow(lastMs, context, SLOWEST);
  return { progress: { lookWaitMs, lookAt: context.now + lookWaitMs }, waitMs: lookWaitMs };
}

/** As `lookLater`, but no later than a moment at which there will be more to learn. */
export function lookBy(moment: number, state: State, context: Context): Verdict {
  const later = lookLater(state, context);
  const untilMs = moment - context.now;
  if (untilMs <= 0 || untilMs >= later.waitMs) return later;
  // What is learned then is new, so the waits start to grow again from the first.
  return { progress: { lookWaitMs: undefined, lookAt: moment }, waitMs: untilMs };
}

export function sendLater({ operation }: State, context: Context, atLeastMs = 0): Verdict {
  const sendWaitMs = grow(operation.progress.sendWaitMs, context, SLOWEST_UNDER_FAULT);
  const waitMs = Math.max(sendWaitMs, atLeastMs);
  const untilDeadlineMs = operation.deadline.getTime() - context.now;
  return {
    progress: { sendWaitMs, sendAt: context.now + waitMs },
    waitMs: untilDeadlineMs > 0 ? Math.min(waitMs, untilDeadlineMs) : waitMs,
  };
}
