import { LRUCache } from 'lru-cache';

/** A wait is up to this much longer, so that what failed together does not come back together. */
const JITTER = 0.2;

/** How many deliveries one process has in flight to an endpoint. Each success earns one more. */
const STARTING_PLACES = 16;
export const MOST_PLACES = 256;

/** After this many failures in a row, an endpoint counts as down until its next success. */
const DOWN_AFTER = 32;
const PLACES_WHILE_DOWN = 8;
const REST_WHILE_DOWN_MS = 250;

const MAX_REMEMBERED = 10_000;

/** The wait after a failed attempt, or undefined when the schedule is spent. */
export function retryWaitMs(
  scheduleMs: readonly number[],
  { attemptsMade, retryAfterMs = 0 }: { attemptsMade: number; retryAfterMs?: number },
  random: () => number,
): number | undefined {
  const waitMs = scheduleMs[attemptsMade - 1];
  if (waitMs === undefined) return undefined;
  return Math.ceil(Math.max(waitMs, retryAfterMs) * (1 + JITTER * random()));
}

/**
 * Gives a sound endpoint many deliveries at once and a dead one a trickle. Without it, a large
 * backlog that fails quickly would take the processor and the database from payments.
 */
export class Throttle {
  /** Successes in a row count upwards from zero, and failures downwards. */
  private readonly streaks = new LRUCache<string, number>({ max: MAX_REMEMBERED });

  note(endpointId: string, delivered: boolean): void {
    const streak = this.streakOf(endpointId);
    this.streaks.set(endpointId, delivered ? Math.max(streak, 0) + 1 : Math.min(streak, 0) - 1);
  }

  /** `elsewhere` is the endpoint's streak over all processes, where that is what counts. */
  places(endpointId: string, elsewhere = 0): number {
    if (elsewhere === 0 && this.isDown(endpointId)) return PLACES_WHILE_DOWN;
    return Math.min(MOST_PLACES, STARTING_PLACES + Math.max(this.streakOf(endpointId), elsewhere));
  }

  /** How long a place stays empty after an attempt. */
  restMs(endpointId: string): number {
    return this.isDown(endpointId) ? REST_WHILE_DOWN_MS : 0;
  }

  /** True now and then while an endpoint is down. */
  isDueForReview(endpointId: string): boolean {
    return this.isDown(endpointId) && this.streakOf(endpointId) % DOWN_AFTER === 0;
  }

  private isDown(endpointId: string): boolean {
    return this.streakOf(endpointId) <= -DOWN_AFTER;
  }

  private streakOf(endpointId: string): number {
    return this.streaks.get(endpointId) ?? 0;
  }
}
