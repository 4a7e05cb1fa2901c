import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../platform/config.js';
import { Committer } from '../platform/database/committer.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Log } from '../platform/log.js';
import { JobPool } from './job-pool.js';
import type { Work } from './job.js';
import { Leases, MAKER } from './leases.js';
import { enqueueWork, settleJob, wakeWork } from './outbox-writes.js';
import { WorkQueue } from './queue/work-queue.js';
import { Runner } from './runner.js';
import { roomIn, shares } from './shares.js';

/** Polling alone guarantees progress. Hints from this process's own commits only save the wait. */
const POLL_MS = 100;

/**
 * A worker's own relay: it leases due outbox rows in batches, a fair share from each lane, and runs
 * them here. Where a queue brings the work instead, this takes over whenever the queue is out of reach.
 */
@Injectable()
export class Relay implements OnApplicationBootstrap {
  /** Lanes that may have due work, in the order of their turns. */
  private readonly ready = new Set<string>();
  /** Lanes whose last take left work behind. New work must queue there. */
  private readonly backlogged = new Set<string>();
  private started = false;
  private taking = false;

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly leases: Leases,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly pool: JobPool,
    private readonly queue: WorkQueue,
    private readonly runner: Runner,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.roles.includes('worker')) return;
    const hint = ({ lane, delayMs }: { lane: string; delayMs: number | null }) => {
      if (delayMs === 0) this.nudge(lane);
    };
    this.committer.afterCommit(enqueueWork, (work) => {
      this.takeOver(work, work.lease, work.known);
    });
    this.committer.afterCommit(wakeWork, hint);
    this.committer.afterCommit(settleJob, hint);
    this.pool.onRoom = this.pump;
    this.started = true;
    this.lifecycle.repeat('outbox poll', POLL_MS, () => this.poll());
  }

  /**
   * The lease with which to store new work, if this process could start it at once. That spares taking
   * and reading it. It is in the outbox all the same, and falls due there if this process dies.
   */
  firstLease(lanes: string[]): string | null {
    const hasRoom = (lane: string) =>
      !this.backlogged.has(lane) && roomIn(lane, this.pool.load, this.runner.laneLimit(lane)) > 0;
    return this.isActive && lanes.every(hasRoom) ? MAKER : null;
  }

  /** Says that new work has been committed, with the lease that `firstLease` gave. */
  takeOver({ id, merchantId, lane, payload }: Work, lease: string | null, known?: object): void {
    if (lease === null) this.nudge(lane);
    else this.pool.hold({ id, merchantId, lane, payload, failures: 0, lease, known });
  }

  private nudge(lane: string): void {
    if (!this.isActive) return;
    this.ready.add(lane);
    this.pump();
  }

  private get isActive(): boolean {
    return this.started && !this.queue.isReachable && !this.lifecycle.stopping.aborted;
  }

  private async poll(): Promise<void> {
    if (!this.isActive) return;
    for (const lane of await this.leases.dueLanes()) this.ready.add(lane);
    this.pump();
  }

  private readonly pump = (): void => {
    if (this.taking || this.ready.size === 0) return;
    this.taking = true;
    setImmediate(() => void this.takeWhileDue());
  };

  private async takeWhileDue(): Promise<void> {
    try {
      while (this.isActive) {
        const wanted = shares(this.ready, this.pool.load, (lane) => this.runner.laneLimit(lane));
        if (wanted.size === 0) return;
        await this.take(wanted);
      }
    } catch (error) {
      this.log.error('leasing failed', error);
    } finally {
      this.taking = false;
    }
  }

  private async take(wanted: Map<string, number>): Promise<void> {
    for (const lane of wanted.keys()) this.ready.delete(lane);
    for (const { lane } of await this.pool.admit(this.leases.take(wanted))) {
      wanted.set(lane, (wanted.get(lane) ?? 0) - 1);
    }
    for (const [lane, left] of wanted) {
      if (left > 0) {
        this.backlogged.delete(lane);
      } else {
        // A lane that filled its share probably has more, and goes to the back of the line.
        this.backlogged.add(lane);
        this.ready.add(lane);
      }
    }
  }
}
