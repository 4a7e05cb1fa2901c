/** The share of a second's calls that may go at once, so that a lone payment waits for nothing. */
const BURST_MS = 200;

/** Spreads calls out, in the order in which they ask. No second sees more than 1.2 times the rate. */
export class Pacer {
  private readonly intervalMs: number;
  private nextAt = -Infinity;

  constructor(perSecond: number) {
    this.intervalMs = 1000 / perSecond;
  }

  /** Takes the first free turn from `now` on, and says when it is. */
  reserve(now: number): number {
    const turn = Math.max(this.nextAt, now - BURST_MS);
    this.nextAt = turn + this.intervalMs;
    return Math.max(turn, now);
  }

  /** Gives out no turn before `moment`. */
  holdUntil(moment: number): void {
    this.nextAt = Math.max(this.nextAt, moment);
  }
}
