import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Database, prepared } from '../platform/database/database.js';
import type { Job } from './job.js';

/**
 * A lease moves its row's due time this far ahead, so a dead worker's job simply falls due again.
 * A live worker renews it for as long as the job runs.
 */
export const LEASE_MS = 6_000;

/** Steps from lane to lane in the index, so that a backlog of any size costs one probe. */
const DUE_LANES = prepared(`
  WITH RECURSIVE head AS (
    (SELECT lane, due_at FROM outbox ORDER BY lane, due_at LIMIT 1)
    UNION ALL
    SELECT following.* FROM head, LATERAL (
      SELECT lane, due_at FROM outbox WHERE lane > head.lane ORDER BY lane, due_at LIMIT 1
    ) following
  )
  SELECT lane FROM head WHERE due_at <= now()`);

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
  RETURNING id, merchant_id, lane, payload, failures, lease`);

const RENEW = `
  UPDATE outbox SET due_at = now() + interval '${LEASE_MS} ms'
  WHERE ctid = ANY (ARRAY(
    SELECT outbox.ctid FROM outbox
    JOIN unnest($1::text[], $2::text[], $3::text[]) held(id, merchant_id, lease)
      USING (id, merchant_id, lease)
    FOR NO KEY UPDATE OF outbox SKIP LOCKED))`;

@Injectable()
export class Leases {
  constructor(private readonly database: Database) {}

  async dueLanes(): Promise<string[]> {
    const rows = await this.database.query<{ lane: string }>(DUE_LANES);
    return rows.map(({ lane }) => lane);
  }

  /** Leases up to the given number of due jobs from each lane, oldest first. */
  take(wanted: Map<string, number>): Promise<Job[]> {
    return this.database.query(TAKE, [[...wanted.keys()], [...wanted.values()], randomUUID()]);
  }

  async renew(jobs: Job[]): Promise<void> {
    await this.database.query(RENEW, [
      jobs.map(({ id }) => id),
      jobs.map(({ merchantId }) => merchantId),
      jobs.map(({ lease }) => lease),
    ]);
  }
}
