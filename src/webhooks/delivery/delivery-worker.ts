import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Counter } from 'prom-client';
import type { Consumer, Job } from '../../outbox/job.js';
import { finish, postpone } from '../../outbox/outbox-writes.js';
import { Runner } from '../../outbox/runner.js';
import { Config } from '../../platform/config.js';
import { Committer } from '../../platform/database/committer.js';
import { Stale } from '../../platform/database/errors.js';
import type { Change } from '../../platform/database/write.js';
import { newId } from '../../platform/ids.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { Metrics } from '../../platform/metrics.js';
import { GONE, type DeliveryAttempt } from '../delivery-attempt.entity.js';
import { Signer } from '../signer.js';
import { DeliveryStore, type Delivery } from './delivery-store.js';
import { DELIVERY_TOPIC, keyOf, progressOf, type Progress } from './delivery-work.js';
import { clearMissed, fileAsMissed, recordAttempt } from './delivery-writes.js';
import { Escalation } from './escalation.js';
import { FleetStreaks } from './fleet-streaks.js';
import { retryWaitMs, Throttle } from './pacing.js';
import { Sender } from './sender.js';

/**
 * Signs an event, sends it and records the attempt. A delivery leaves the outbox only in the commit
 * that records its arrival or files it as missed, so a crash can repeat one but never lose one.
 */
@Injectable()
export class DeliveryWorker implements Consumer, OnModuleInit {
  readonly topic = DELIVERY_TOPIC;
  private readonly throttle = new Throttle();
  private readonly results: Counter<'result'>;

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly escalation: Escalation,
    private readonly fleetStreaks: FleetStreaks,
    private readonly lifecycle: Lifecycle,
    private readonly runner: Runner,
    private readonly sender: Sender,
    private readonly signer: Signer,
    private readonly store: DeliveryStore,
    metrics: Metrics,
  ) {
    this.results = new Counter({
      name: 'payonce_webhook_attempts_total',
      help: 'Attempts to deliver a webhook: delivered, to be retried, or given up.',
      labelNames: ['result'],
      registers: [metrics],
    });
  }

  onModuleInit(): void {
    this.runner.register(this);
  }

  laneLimit(endpointId: string): number {
    const { queueUrl, roles } = this.config;
    const dealsOut = queueUrl !== undefined && roles.includes('relay');
    return this.throttle.places(endpointId, dealsOut ? this.fleetStreaks.recall(endpointId) : 0);
  }

  async paymentOf(job: Job): Promise<string | null> {
    return (await this.store.load(keyOf(job)))?.paymentId ?? null;
  }

  async handle(job: Job): Promise<void> {
    const delivery = (job.known as Delivery | undefined) ?? (await this.store.load(keyOf(job)));
    const progress = progressOf(job);
    if (!delivery) {
      await this.committer.commit([finish(job)]);
    } else if (delivery.arrived && (progress.trigger !== 'replay' || delivery.disabledReason)) {
      await this.settleArrived(job, delivery, []);
    } else if (delivery.disabledReason) {
      await this.committer.commit([finish(job), fileAsMissed.of(delivery)]);
    } else {
      await this.deliver(job, delivery, progress);
    }
  }

  private async deliver(job: Job, delivery: Delivery, progress: Progress): Promise<void> {
    const attempt = await this.attempt(delivery, progress);
    const { endpointId, delivered, nextAttemptAt } = attempt;
    const record = recordAttempt(delivery, attempt);
    this.throttle.note(endpointId, delivered);
    this.results.inc({ result: delivered ? 'delivered' : nextAttemptAt ? 'retrying' : 'given_up' });
    try {
      if (delivered) await this.settleArrived(job, delivery, record);
      else await this.settleFailed(job, delivery, attempt, record);
    } catch (error) {
      if (!(error instanceof Stale)) throw error;
      // Another worker has the job now, but this attempt still happened.
      await this.committer.commit(record);
    }
    const restMs = this.throttle.restMs(endpointId);
    if (restMs > 0) await this.lifecycle.pause(restMs);
  }

  private async attempt(delivery: Delivery, progress: Progress): Promise<DeliveryAttempt> {
    const id = newId('del');
    const body = Buffer.from(delivery.body);
    const headers = this.signer.headers(delivery, body);
    const startedAt = performance.now();
    const reply = await this.sender.post(delivery.url, headers, body);
    const durationMs = Math.round(performance.now() - startedAt);

    const { status, response, error, retryAfterMs } = reply;
    const number = progress.attemptsMade + 1;
    const delivered = status !== null && status >= 200 && status < 300;
    const { scheduleMs } = this.config.webhooks;
    const waitMs =
      delivered || status === GONE
        ? undefined
        : retryWaitMs(scheduleMs, { attemptsMade: number, retryAfterMs }, Math.random);
    return {
      id,
      merchantId: delivery.merchantId,
      endpointId: delivery.endpointId,
      eventId: delivery.eventId,
      trigger: progress.trigger,
      number,
      delivered,
      durationMs,
      status,
      response,
      error,
      nextAttemptAt: waitMs === undefined ? null : new Date(Date.now() + waitMs),
    };
  }

  private async settleArrived(job: Job, delivery: Delivery, record: Change): Promise<void> {
    if (!delivery.missed) {
      await this.committer.commit([finish(job), ...record]);
      return;
    }
    await this.committer.commit([finish(job), ...record, clearMissed.of(delivery)]);
    await this.escalation.closeIfCaughtUp(delivery);
  }

  private async settleFailed(
    job: Job,
    delivery: Delivery,
    attempt: DeliveryAttempt,
    record: Change,
  ): Promise<void> {
    const { trigger, number, nextAttemptAt, endpointId } = attempt;
    const payload: Progress = { trigger, attemptsMade: number };
    const settled = nextAttemptAt
      ? postpone({ ...job, payload }, nextAttemptAt.getTime() - Date.now())
      : finish(job);
    // A long backlog may take weeks to run out of attempts, so its endpoint is reviewed sooner.
    if (nextAttemptAt && !this.throttle.isDueForReview(endpointId)) {
      await this.committer.commit([settled, ...record]);
      return;
    }
    await this.committer.commitAfter(async (manager) => [
      settled,
      ...record,
      ...(await this.escalation.review(manager, delivery, attempt)),
    ]);
  }
}
