import { Injectable } from '@nestjs/common';
import { closeCase, openCase } from '../cases/case-writes.js';
import { Config } from '../platform/config.js';
import { Committer } from '../platform/database/committer.js';
import { isUnavailable, Stale } from '../platform/database/errors.js';
import type { Change } from '../platform/database/write.js';
import { Log } from '../platform/log.js';
import { partsOf, type Consumer, type Job } from './job.js';
import { postpone } from './outbox-writes.js';

/** After this many failures in a row a job gets a case. It is still tried, slowly. */
const FAILURE_BUDGET = 5;
const MAX_DOUBLINGS = 9;

/** Hands a job to its consumer, and deals with a consumer that throws. */
@Injectable()
export class Runner {
  private readonly consumers = new Map<string, Consumer>();

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  register(consumer: Consumer): void {
    this.consumers.set(consumer.topic, consumer);
  }

  /** Zero for a topic that this release does not know, whose jobs are left for one that does. */
  laneLimit(lane: string): number {
    const { topic, key } = partsOf(lane);
    return this.consumers.get(topic)?.laneLimit(key) ?? 0;
  }

  /** Never rejects. Whatever cannot be recorded here comes again when the lease runs out. */
  async run(job: Job): Promise<void> {
    const consumer = this.consumers.get(partsOf(job.lane).topic);
    if (!consumer) return;
    try {
      await consumer.handle(job);
      if (job.failures >= FAILURE_BUDGET) {
        await this.committer.commit([closeCase(deadLetter(job), 'The job ran without error.')]);
      }
    } catch (error) {
      await this.recover(consumer, job, error).catch(() => undefined);
    }
  }

  /** Returns a job to the outbox without running it. Like `run`, it never rejects. */
  async giveBack(job: Job): Promise<void> {
    await this.committer.commit([postpone(job, 0, job.failures)]).catch(() => undefined);
  }

  private async recover(consumer: Consumer, job: Job, error: unknown): Promise<void> {
    if (error instanceof Stale) return this.giveBack(job);
    this.log.error('job failed', error, { job_id: job.id, lane: job.lane });
    const failures = job.failures + (isUnavailable(error) ? 0 : 1);
    const delayMs =
      this.config.retryBaseMs * 2 ** Math.min(failures, MAX_DOUBLINGS) * (0.5 + Math.random() / 2);
    const report = failures >= FAILURE_BUDGET ? await this.report(consumer, job) : [];
    await this.committer.commit([postpone(job, delayMs, failures), ...report]);
  }

  private async report(consumer: Consumer, job: Job): Promise<Change> {
    const summary = `Work on ${job.id} keeps ending in an error. The log has it under "job failed".`;
    const paymentId = await consumer.paymentOf?.(job);
    return [openCase({ ...deadLetter(job), summary, paymentId })];
  }
}

function deadLetter({ id, merchantId }: Job) {
  return { kind: 'dead_letter', subject: id, merchantId } as const;
}
