import type { Evidence } from '../observation.js';
import { liveAttempts, type AttemptPlan, type Transfer } from '../rail.js';
import type { TossApi } from './toss-api.js';

/** Toss sets no expiry on a request. One that has not landed this long after its time-out is lost. */
const QUIET_MS = 10 * 60_000;

/** A key that Toss has not seen. It replays even an error, so a used key would get no further. */
export function freshKey({ id, attempts }: Transfer): string {
  const sent = attempts.filter(({ purpose }) => purpose !== 'presumed').length;
  return sent === 0 ? id : `${id}-${sent + 1}`;
}

export function planAttempt(api: TossApi, repeatableMs: number, notes: Evidence): AttemptPlan {
  const now = Date.now();
  const answerBy = now + api.timeoutMs;
  return {
    answerBy,
    repeatableUntil: now + repeatableMs,
    quietAt: answerBy + QUIET_MS,
    notes: { ...notes, credential: api.credential },
  };
}

/** Toss matches an idempotency key together with the secret key that sent it. */
export function keyHasChanged(api: TossApi, transfer: Transfer): boolean {
  return liveAttempts(transfer).some(({ plan }) => plan.notes?.credential !== api.credential);
}
