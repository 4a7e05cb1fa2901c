import { setTimeout as sleep } from 'node:timers/promises';
import {
  Injectable,
  type BeforeApplicationShutdown,
  type OnApplicationBootstrap,
} from '@nestjs/common';
import { Config } from '../platform/config.js';
import { Committer } from '../platform/database/committer.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Log } from '../platform/log.js';
import type { Job } from './job.js';
import { LEASE_MS, Leases } from './leases.js';
import { enqueueWork, settleJob, wakeWork } from './outbox-writes.js';
import { Runner } from './runner.js';

/** Polling alone guarantees progress. Hints from this process's own commits only save the wait. */
const POLL_MS = 100;
const RENEW_EVERY_MS = LEASE_MS / 4;
/** Bounds a process's memory, whatever the backlog. */
const MAX_RUNNING = 4_096;
const MAX_JOBS_A_TAKE = 256;
/** Under the 30 s that orchestrators allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 25_000;

/** Leases due outbox rows in batches, a fair share from each lane, and runs them. */
@Injectable()
export class Relay implements OnApplicationBootstrap, BeforeApplicationShutdown {
  /** Lanes that may have due work, in the order of their turns. */
  private readonly ready = new Set<string>();
  private readonly running = new Map<Job, { done: Promise<void>; startedAt: number }>();
  private readonly runningByLane = new Map<string, number>();
  private taking: Promise<void> | undefined;
  private renewals: NodeJS.Timeout | undefined;

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly leases: Leases,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly runner: Runner,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.roles.includes('worker')) return;
    const hint = ({ lane, delayMs }: { lane: string; delayMs: number | null }) => {
      if (delayMs === 0) this.nudge(lane);
    };
    this.committer.afterCommit(enqueueWork, hint);
    this.committer.afterCommit(wakeWork, hint);
    this.committer.afterCommit(settleJob, hint);
    this.lifecycle.repeat('outbox poll', POLL_MS, () => this.poll());
    this.renewals = setInterval(() => void this.renew(), RENEW_EVERY_MS);
  }

  /** A job that outlasts the drain is taken over like a dead worker's. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.taking;
    const drained = Promise.all([...this.running.values()].map(({ done }) => done));
    await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(this.renewals);
  }

  /** Says that a lane has work which is due now. */
  nudge(lane: string): void {
    if (!this.renewals) return;
    this.ready.add(lane);
    this.pump();
  }

  private async poll(): Promise<void> {
    for (const lane of await this.leases.dueLanes()) this.ready.add(lane);
    this.pump();
  }

  private pump(): void {
    if (this.taking || this.ready.size === 0 || this.lifecycle.stopping.aborted) return;
    this.taking = new Promise(setImmediate)
      .then(() => this.takeWhileDue())
      .catch((error: unknown) => {
        this.taking = undefined;
        this.log.error('leasing failed', error);
      });
  }

  private async takeWhileDue(): Promise<void> {
    for (let wanted; (wanted = this.shares()).size > 0;) {
      for (const job of await this.leases.take(wanted)) {
        this.start(job);
        const left = (wanted.get(job.lane) ?? 0) - 1;
        wanted.set(job.lane, left);
        // A lane that filled its share probably has more, and goes to the back of the line.
        if (left === 0) this.ready.add(job.lane);
      }
    }
    this.taking = undefined;
  }

  /**
   * How many jobs to ask of each ready lane. A lane may never run more jobs than there are free
   * places, so however many lanes hang, some places are left for the others.
   */
  private shares(): Map<string, number> {
    const wanted = new Map<string, number>();
    if (this.lifecycle.stopping.aborted) return wanted;
    const evenShare = Math.ceil(MAX_JOBS_A_TAKE / this.ready.size);
    let free = MAX_RUNNING - this.running.size;
    for (const lane of this.ready) {
      const limit = Math.min(free, this.runner.laneLimit(lane));
      const share = Math.min(evenShare, limit - (this.runningByLane.get(lane) ?? 0));
      if (share <= 0) continue;
      wanted.set(lane, share);
      this.ready.delete(lane);
      free -= share;
      if (wanted.size === MAX_JOBS_A_TAKE) break;
    }
    return wanted;
  }

  private start(job: Job): void {
    this.count(job.lane, 1);
    const done = this.runner.run(job).then(() => {
      this.running.delete(job);
      this.count(job.lane, -1);
      this.pump();
    });
    this.running.set(job, { done, startedAt: Date.now() });
  }

  private count(lane: string, change: number): void {
    const count = (this.runningByLane.get(lane) ?? 0) + change;
    if (count === 0) this.runningByLane.delete(lane);
    else this.runningByLane.set(lane, count);
  }

  private async renew(): Promise<void> {
    const startedBy = Date.now() - RENEW_EVERY_MS;
    const slow = [...this.running].filter(([, { startedAt }]) => startedAt <= startedBy);
    if (slow.length === 0) return;
    await this.leases.renew(slow.map(([job]) => job)).catch((error: unknown) => {
      this.log.error('renewing leases failed', error);
    });
  }
}
