import { Injectable, type OnModuleInit } from '@nestjs/common';
import { laneOf, partsOf, type Consumer, type Job } from '../../outbox/job.js';
import { finish, postpone, wake } from '../../outbox/outbox-writes.js';
import { Runner } from '../../outbox/runner.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import { WriteKind, type Change, type Write } from '../../platform/database/write.js';
import { idFloor } from '../../platform/ids.js';
import { Endpoint } from '../endpoint.entity.js';
import { laneOfEndpoint, workOn } from './delivery-work.js';

const TOPIC = 'recovery';

/** A recovery lets this many deliveries go in a step, spread evenly over it. */
const EVENTS_A_STEP = 50;
const STEP_MS = 1_000;
const PURGED_A_STEP = 10_000;

/** The event ids that a recovery has yet to go through, both ends excluded. */
interface Span {
  after: string;
  before: string;
}

// An endpoint has one recovery, so asking twice does not double the pace. A second request widens
// the span, and takes the lease from a step in progress, which would write the old span back.
const requestRecovery = new WriteKind<{ id: string; merchantId: string; span: Span }>({
  name: 'request_recovery',
  columns: { id: 'text', merchantId: 'text', span: 'jsonb' },
  sql: (rows) => `
    INSERT INTO outbox (id, merchant_id, lane, payload, due_at)
    SELECT DISTINCT ON (id) id, merchant_id, id, span, now() FROM ${rows}
    ORDER BY id, span ->> 'after' COLLATE "C"
    ON CONFLICT (id, merchant_id) DO UPDATE SET
      lease = NULL,
      due_at = least(outbox.due_at, now() + interval '${STEP_MS} ms'),
      payload = excluded.payload || jsonb_build_object('after',
        least(outbox.payload ->> 'after' COLLATE "C", excluded.payload ->> 'after'))`,
});

/** One snapshot covers both tables, so a delivery that is moving from one to the other is seen. */
const UNDELIVERED = `
  (SELECT event_id FROM missed_deliveries
   WHERE (endpoint_id, merchant_id) = ($1, $2) AND event_id > $3 AND event_id < $4
   ORDER BY event_id LIMIT $5)
  UNION
  (SELECT split_part(id, '/', 2) FROM outbox
   WHERE id > $1 || '/' || $3 AND id < $1 || '/' || $4 ORDER BY id LIMIT $5)
  ORDER BY event_id LIMIT $5`;

const OVERDUE = `SELECT FROM outbox WHERE lane = $1 AND due_at <= now() LIMIT ${EVENTS_A_STEP}`;

const PURGE = `
  DELETE FROM missed_deliveries WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM missed_deliveries WHERE endpoint_id = $1 LIMIT ${PURGED_A_STEP}))
  RETURNING true`;

/** Sends an endpoint whatever has not reached it, of the events from `since` until now. */
export function recover({ id, merchantId }: Endpoint, since = new Date(0)): Write {
  const span = { after: idFloor('evt', since), before: idFloor('evt', new Date(Date.now() + 1)) };
  return requestRecovery.of({ id: laneOf(TOPIC, id), merchantId, span });
}

/** Feeds missed and waiting deliveries to their endpoint, oldest first, at a pace it can bear. */
@Injectable()
export class RecoveryWorker implements Consumer, OnModuleInit {
  readonly topic = TOPIC;

  constructor(
    private readonly committer: Committer,
    private readonly database: Database,
    private readonly runner: Runner,
  ) {}

  onModuleInit(): void {
    this.runner.register(this);
  }

  laneLimit(): number {
    return 1;
  }

  async handle(job: Job): Promise<void> {
    await this.committer.commit(await this.step(job, partsOf(job.lane).key));
  }

  private async step(job: Job, endpointId: string): Promise<Change> {
    const endpoint = await this.database.manager.findOneBy(Endpoint, { id: endpointId });
    if (!endpoint) return this.purge(job, endpointId);
    if (endpoint.disabledReason) return [finish(job)];

    // While the endpoint is behind, more old events would only hold up new ones.
    const overdue = await this.database.query(OVERDUE, [laneOfEndpoint(endpointId)]);
    if (overdue.length === EVENTS_A_STEP) return [postpone(job, STEP_MS)];
    return this.release(job, endpoint);
  }

  private async release(job: Job, { id: endpointId, merchantId }: Endpoint): Promise<Change> {
    const { after, before } = job.payload as Span;
    const events = await this.database.query<{ eventId: string }>(UNDELIVERED, [
      endpointId,
      merchantId,
      after,
      before,
      EVENTS_A_STEP,
    ]);
    const last = events.at(-1);
    if (!last) return [finish(job)];
    const wakes = events.map(({ eventId }, index) => {
      const work = workOn({ merchantId, endpointId, eventId }, 'recovery');
      return wake(work, (index * STEP_MS) / EVENTS_A_STEP);
    });
    const payload: Span = { after: last.eventId, before };
    return [postpone({ ...job, payload }, STEP_MS), ...wakes];
  }

  /** What a deleted endpoint missed is owed to nobody. */
  private async purge(job: Job, endpointId: string): Promise<Change> {
    const purged = await this.database.query(PURGE, [endpointId]);
    return [purged.length === PURGED_A_STEP ? postpone(job, STEP_MS) : finish(job)];
  }
}
