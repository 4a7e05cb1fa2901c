import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { Log } from '../platform/log.js';
import type { Job } from './job.js';
import { LEASE_MS, Leases } from './leases.js';
import { Runner } from './runner.js';
import type { Load } from './shares.js';

const RENEW_EVERY_MS = LEASE_MS / 4;
/** Under the 30 s that orchestrators allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 25_000;

/** The jobs that this process is running. It keeps their leases, and waits for them at shutdown. */
@Injectable()
export class JobPool implements BeforeApplicationShutdown {
  private readonly running = new Map<Job, { done: Promise<void>; startedAt: number }>();
  private readonly byLane = new Map<string, number>();
  private readonly arriving = new Set<Promise<unknown>>();
  private readonly renewals = setInterval(() => void this.renew(), RENEW_EVERY_MS).unref();

  constructor(
    private readonly leases: Leases,
    private readonly log: Log,
    private readonly runner: Runner,
  ) {}

  get load(): Load {
    return { total: this.running.size, byLane: this.byLane };
  }

  /** Starts the jobs that are being leased, and gives them. `onDone` is called as each one ends. */
  async admit(leasing: Promise<Job[]>, onDone?: () => void): Promise<Job[]> {
    const started = leasing.then((jobs) => {
      for (const job of jobs) this.start(job, onDone);
      return jobs;
    });
    this.arriving.add(started);
    return started.finally(() => this.arriving.delete(started));
  }

  /** A job that outlasts the drain is taken over like a dead worker's. */
  async beforeApplicationShutdown(): Promise<void> {
    const drained = Promise.allSettled(this.arriving).then(() =>
      Promise.all([...this.running.values()].map(({ done }) => done)),
    );
    await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
    clearInterval(this.renewals);
  }

  private start(job: Job, onDone: (() => void) | undefined): void {
    this.count(job.lane, 1);
    const done = this.runner.run(job).then(() => {
      this.running.delete(job);
      this.count(job.lane, -1);
      onDone?.();
    });
    this.running.set(job, { done, startedAt: Date.now() });
  }

  private count(lane: string, change: number): void {
    const count = (this.byLane.get(lane) ?? 0) + change;
    if (count === 0) this.byLane.delete(lane);
    else this.byLane.set(lane, count);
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
