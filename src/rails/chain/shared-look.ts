/**
 * One look at a chain that serves every operation of a connection, so that the node's load does not
 * grow with the number of payouts in flight.
 *
 * A view can be `pollMs` old, and so older than an attempt. Conclude from it only what stays true.
 */
export class SharedLook<View> {
  private latest?: Promise<View>;
  private staleAt = 0;

  constructor(
    private readonly pollMs: number,
    private readonly look: () => Promise<View>,
  ) {}

  /** A failure is shared like a view, so that a node in trouble is not asked more often. */
  view(): Promise<View> {
    if (this.latest && performance.now() < this.staleAt) return this.latest;
    this.staleAt = Infinity;
    this.latest = this.look().finally(() => {
      this.staleAt = performance.now() + this.pollMs;
    });
    return this.latest;
  }
}
