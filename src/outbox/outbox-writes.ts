import { WriteKind, type Write } from '../platform/database/write.js';
import type { Job, Work } from './job.js';
import { FIRST_DUE_AT } from './leases.js';

// Times here are delays on the database's clock, so that no two machines need to agree on the time.

type Delayed = Work & { delayMs: number };

const WORK_COLUMNS = { id: 'text', merchantId: 'text', lane: 'text', payload: 'jsonb' } as const;

/** A batch may name the same work twice, and an upsert cannot touch one row twice. */
function upsert(rows: string, onConflict: string): string {
  return `
    INSERT INTO outbox (id, merchant_id, lane, payload, due_at)
    SELECT DISTINCT ON (id, merchant_id) id, merchant_id, lane, payload,
           now() + delay_ms * interval '1 ms'
    FROM ${rows} ORDER BY id, merchant_id, delay_ms
    ON CONFLICT (id, merchant_id) DO UPDATE SET ${onConflict}`;
}

export const enqueueWork = new WriteKind<Work & { lease: string | null; known?: object }>({
  name: 'enqueue_work',
  columns: { ...WORK_COLUMNS, lease: 'text' },
  sql: (rows) => `
    INSERT INTO outbox (id, merchant_id, lane, payload, lease, due_at)
    SELECT id, merchant_id, lane, payload, lease, ${FIRST_DUE_AT} FROM ${rows}`,
});

export const wakeWork = new WriteKind<Delayed>({
  name: 'wake_work',
  columns: { ...WORK_COLUMNS, delayMs: 'bigint' },
  sql: (rows) =>
    upsert(
      rows,
      `woken = outbox.lease IS NOT NULL,
       due_at = CASE WHEN outbox.lease IS NULL THEN least(outbox.due_at, excluded.due_at)
                     ELSE outbox.due_at END`,
    ),
});

export const wakeLane = new WriteKind<{ lane: string }>({
  name: 'wake_lane',
  columns: { lane: 'text' },
  sql: (rows) => `
    UPDATE outbox SET woken = lease IS NOT NULL,
                      due_at = CASE WHEN lease IS NULL THEN least(due_at, now()) ELSE due_at END
    WHERE lane IN (SELECT lane FROM ${rows})`,
});

const checkLease = new WriteKind<Job>({
  name: 'check_lease',
  role: 'required',
  columns: { id: 'text', merchantId: 'text', lease: 'text' },
  sql: (rows) => `SELECT FROM outbox JOIN ${rows} USING (id, merchant_id, lease)`,
});

/** Keeps a job that is woken again and again from running back to back. */
const WOKEN_GAP_MS = 200;

// Deleting first reads the row's newest state under its lock, so a wake that came while the job ran
// is never lost.
export const settleJob = new WriteKind<Job & { delayMs: number | null }>({
  name: 'settle_job',
  role: 'required',
  columns: {
    id: 'text',
    merchantId: 'text',
    lease: 'text',
    payload: 'jsonb',
    failures: 'int',
    delayMs: 'bigint',
  },
  sql: (rows) => `
    DELETE FROM outbox o USING ${rows} r
    WHERE (o.id, o.merchant_id, o.lease) = (r.id, r.merchant_id, r.lease)
    RETURNING o.id, o.merchant_id, o.lane, r.payload, r.failures,
              CASE WHEN o.woken THEN least(r.delay_ms, ${WOKEN_GAP_MS}) ELSE r.delay_ms END AS delay_ms`,
  followUp: (_rows, settled) => `
    INSERT INTO outbox (id, merchant_id, lane, payload, failures, due_at)
    SELECT id, merchant_id, lane, payload, failures, now() + delay_ms * interval '1 ms'
    FROM ${settled} WHERE delay_ms IS NOT NULL`,
});

function whole(delayMs: number): number {
  return Math.max(0, Math.ceil(delayMs));
}

/** Adds work under an id that is new. See `Relay.firstLease` for `lease`, and `Job` for `known`. */
export function enqueue(work: Work, lease: string | null = null, known?: object): Write {
  const { id, merchantId, lane, payload } = work;
  return enqueueWork.of({ id, merchantId, lane, payload, lease, known });
}

/** Makes sure that work runs within `delayMs`. If it is running now, it runs once more after. */
export function wake({ id, merchantId, lane, payload }: Work, delayMs = 0): Write {
  return wakeWork.of({ id, merchantId, lane, payload, delayMs: whole(delayMs) });
}

/** Makes a change conditional on the job's lease, and keeps the job. */
export function underLease(job: Job): Write {
  return checkLease.of(job);
}

/** The job's "done" mark. Like `postpone`, it makes its change `Stale` if the lease was lost. */
export function finish(job: Job): Write {
  return settle(job, null, 0);
}

/** Gives the job back, with its payload as it now is, to run again after `delayMs`. */
export function postpone(job: Job, delayMs: number, failures = 0): Write {
  return settle(job, whole(delayMs), failures);
}

function settle(job: Job, delayMs: number | null, failures: number): Write {
  const { id, merchantId, lane, lease, payload } = job;
  return settleJob.of({ id, merchantId, lane, lease, payload, failures, delayMs });
}
