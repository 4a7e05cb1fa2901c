import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Lifecycle } from '../platform/lifecycle.js';
import { Log } from '../platform/log.js';
import type { Job } from './job.js';
import { LEASE_MS, Leases } from './leases.js';
import { Runner } from './runner.js';
import { roomIn, type Load } from './shares.js';

const RENEW_EVERY_MS = LEASE_MS / 4;
/** Under the 30 s that orchestrators allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 25_000;

/** The jobs that this process holds. It keeps their leases, and waits for them at shutdown. */
@Injectable()
export class JobPool implements BeforeApplicationShutdown {
  private readonly held = new Map<Job, { done: Promise<void>; since: number }>();
  private readonly byLane = new Map<string, number>();
  /** Held jobs that wait for a place in their lane. */
  private readonly lines = new Map<string, (() => void)[]>();
  /** Leases on their way from the database, or back to it. */
  private readonly inTransit = new Set<Promise<unknown>>();
  private readonly renewals = setInterval(() => void this.renew(), RENEW_EVERY_MS).unref();
  /** Called as each job ends. */
  onRoom: (() => void) | undefined;

  constructor(
    private readonly leases: Leases,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly runner: Runner,
  ) {}

  get load(): Load {
    return { total: this.held.size, byLane: this.byLane };
  }

  /** Holds the jobs that are being leased, and gives them. */
  async admit(leasing: Promise<Job[]>, limit?: number): Promise<Job[]> {
    const started = leasing.then((jobs) => {
      for (const job of jobs) this.hold(job, limit);
      return jobs;
    });
    return this.track(started);
  }

  /**
   * Runs a leased job, within its lane's limit. Leases are taken before it is certain that there is
   * room, so a short line may wait. What does not fit in it goes back to the outbox.
   */
  hold(job: Job, limit = this.limitOf(job.lane)): void {
    const { lane } = job;
    const count = this.byLane.get(lane) ?? 0;

    if (this.lifecycle.stopping.aborted || roomIn(lane, this.load, 2 * limit) <= 0) {
      void this.track(this.runner.giveBack(job));
      return;
    }
    this.byLane.set(lane, count + 1);
    const work = count < limit ? this.runner.run(job) : this.runInTurn(job);
    const done = work.then(() => {
      this.release(job);
    });
    this.held.set(job, { done, since: Date.now() });
  }

  /** A job that outlasts the drain is taken over like a dead worker's. */
  async beforeApplicationShutdown(): Promise<void> {
    const drain = async () => {
      while (this.held.size + this.inTransit.size > 0) {
        await Promise.allSettled([
          ...this.inTransit,
          ...[...this.held.values()].map(({ done }) => done),
        ]);
      }
    };
    await Promise.race([drain(), sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(this.renewals);
  }

  private track<Result>(transit: Promise<Result>): Promise<Result> {
    const tracked = transit.finally(() => this.inTransit.delete(tracked));
    this.inTransit.add(tracked);
    return tracked;
  }

  private limitOf(lane: string): number {
    return Math.max(1, this.runner.laneLimit(lane));
  }

  private async runInTurn(job: Job): Promise<void> {
    const line = this.lines.get(job.lane) ?? [];
    this.lines.set(job.lane, line);
    await new Promise<void>((resolve) => line.push(resolve));
    // What its maker knew may be out of date by now.
    job.known = undefined;
    await (this.lifecycle.stopping.aborted ? this.runner.giveBack(job) : this.runner.run(job));
  }

  private release(job: Job): void {
    const { lane } = job;
    const count = (this.byLane.get(lane) ?? 0) - 1;
    this.held.delete(job);
    if (count === 0) this.byLane.delete(lane);
    else this.byLane.set(lane, count);

    const line = this.lines.get(lane);
    // The lane's limit may have changed since its line formed.
    while (line?.length && count - line.length < this.limitOf(lane)) line.shift()?.();
    if (line?.length === 0) this.lines.delete(lane);
    this.onRoom?.();
  }

  private async renew(): Promise<void> {
    const heldBy = Date.now() - RENEW_EVERY_MS;
    const slow = [...this.held].filter(([, { since }]) => since <= heldBy);
    if (slow.length === 0) return;
    await this.leases.renew(slow.map(([job]) => job)).catch((error: unknown) => {
      this.log.error('renewing leases failed', error);
    });
  }
}
