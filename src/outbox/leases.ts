import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, prepared } from '../platform/database/database.js';
import type { Job } from './job.js';
import type { Load } from './shares.js';

/**
 * A lease moves its row's due time this far ahead, so a dead worker's job simply falls due again.
 * A live worker renews it for as long as the job runs.
 */
export const LEASE_MS = 6_000;

/** The lease of a row that is on the queue. The first worker to accept it puts its own in place. */
export const QUEUED = 'queued';

/** The lease of a row that the process which stores it goes on to run. A row has it only when new. */
export const MAKER = 'maker';

/** The `due_at` of a new row, which may be born with a `lease`. */
export const FIRST_DUE_AT = `now() + CASE WHEN lease IS NULL THEN 0 ELSE ${LEASE_MS} END * interval '1 ms'`;

export type RowKey = Pick<Job, 'id' | 'merchantId'>;

const JOB = 'id, merchant_id, lane, payload, failures, lease';

/** Steps from lane to lane in the index, so that a backlog of any size costs one probe. */
export const LANE_HEADS = `
  WITH RECURSIVE head AS (
    (SELECT lane, due_at FROM outbox ORDER BY lane, due_at LIMIT 1)
    UNION ALL
    SELECT following.* FROM head, LATERAL (
      SELECT lane, due_at FROM outbox WHERE lane > head.lane ORDER BY lane, due_at LIMIT 1
    ) following
  )`;

const DUE_LANES = prepared(`${LANE_HEADS} SELECT lane FROM head WHERE due_at <= now()`);

const SURVEY = prepared(`${LANE_HEADS}
  SELECT lane, due_at <= now() AS is_due,
    (SELECT count(*)::int FROM outbox o WHERE o.lane = head.lane AND o.lease IS NOT NULL
       AND o.due_at > now() AND o.due_at <= clock_timestamp() + interval '${LEASE_MS} ms') AS leased
  FROM head`);

// Losing a lease in a crash only makes its job due again, so this commit need not wait for the disk.
const TAKE = prepared(`
  UPDATE outbox
  SET lease = $3, woken = false, due_at = now() + interval '${LEASE_MS} ms'
  WHERE ctid = ANY (ARRAY(
    SELECT due.ctid FROM unnest($1::text[], $2::int[]) wanted(lane, most), LATERAL (
      SELECT ctid FROM outbox WHERE lane = wanted.lane AND due_at <= now()
      ORDER BY due_at LIMIT wanted.most FOR NO KEY UPDATE SKIP LOCKED
    ) due))
    AND (SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL
  RETURNING ${JOB}`);

/** Changes rows that are still under the given leases. It never waits for a row that is being settled. */
function updateHeld(assignments: string): string {
  return `
    UPDATE outbox SET ${assignments}
    WHERE ctid = ANY (ARRAY(
      SELECT outbox.ctid FROM outbox
      JOIN unnest($1::text[], $2::text[], $3::text[]) held(id, merchant_id, lease)
        USING (id, merchant_id, lease)
      FOR NO KEY UPDATE OF outbox SKIP LOCKED))`;
}

const EXTEND = `due_at = now() + interval '${LEASE_MS} ms'`;
const RENEW = updateHeld(EXTEND);
const ACCEPT = prepared(`${updateHeld(`${EXTEND}, lease = $4, woken = false`)} RETURNING ${JOB}`);

@Injectable()
export class Leases {
  constructor(private readonly database: Database) {}

  async dueLanes(): Promise<string[]> {
    const rows = await this.database.query<{ lane: string }>(DUE_LANES);
    return rows.map(({ lane }) => lane);
  }

  /** The lanes with due work, and what all processes together have leased. */
  async survey(): Promise<{ due: string[]; load: Load }> {
    const rows = await this.database.query<{ lane: string; isDue: boolean; leased: number }>(
      SURVEY,
    );
    return {
      due: rows.filter(({ isDue }) => isDue).map(({ lane }) => lane),
      load: {
        total: rows.reduce((sum, { leased }) => sum + leased, 0),
        byLane: new Map(rows.map(({ lane, leased }) => [lane, leased])),
      },
    };
  }

  /** Leases up to the given number of due jobs from each lane, oldest first. */
  take(wanted: Map<string, number>, lease: string = randomUUID()): Promise<Job[]> {
    return this.database.query(TAKE, [[...wanted.keys()], [...wanted.values()], lease]);
  }

  /** Leases those of the rows that are still queued, so a message that comes twice does nothing. */
  accept(rows: RowKey[]): Promise<Job[]> {
    return this.database.query(ACCEPT, [...columnsOf(rows), rows.map(() => QUEUED), randomUUID()]);
  }

  async renew(jobs: Job[]): Promise<void> {
    await this.database.query(RENEW, [...columnsOf(jobs), jobs.map(({ lease }) => lease)]);
  }
}

function columnsOf(rows: RowKey[]): string[][] {
  return [rows.map(({ id }) => id), rows.map(({ merchantId }) => merchantId)];
}
