import { laneOf } from '../outbox/job.js';
import { enqueue } from '../outbox/outbox-writes.js';
import { WriteKind, type Change } from '../platform/database/write.js';
import { newId, timeOf } from '../platform/ids.js';
import type { Period } from '../rails/rail.js';
import { STAGES, type Reconciliation, type Source } from './reconciliation.entity.js';
import { firstWindow } from './stages/listing.js';

export const TOPIC = 'reconciliation';

const STATE = { status: 'text', progress: 'jsonb', error: 'text', endedAt: 'timestamptz' } as const;

const insertRun = WriteKind.insert<Reconciliation>('reconciliations', {
  id: 'text',
  merchantId: 'text',
  connectionId: 'text',
  source: 'text',
  daily: 'boolean',
  currency: 'text',
  periodFrom: 'timestamptz',
  periodTo: 'timestamptz',
  createdAt: 'timestamptz',
  ...STATE,
});

export const updateRun = new WriteKind<Reconciliation>({
  name: 'update_reconciliation',
  columns: { id: 'text', ...STATE },
  sql: (rows) => `
    UPDATE reconciliations t
    SET status = r.status, progress = r.progress, error = r.error, ended_at = r.ended_at
    FROM ${rows} r WHERE t.id = r.id`,
});

export function newRun(
  connection: { id: string; merchantId: string },
  source: Source,
  { from, to }: Period,
): Reconciliation {
  const id = newId('rec');
  const times = { periodFrom: from, periodTo: to, createdAt: timeOf(id) };
  return {
    id,
    merchantId: connection.merchantId,
    connectionId: connection.id,
    source,
    daily: false,
    currency: null,
    ...times,
    status: 'running',
    progress: {
      stage: STAGES[source][0],
      steps: 0,
      windows: source === 'rail' ? [firstWindow(times)] : [],
      records: 0,
      compared: 0,
      lookUps: 0,
      feesNotBooked: 0,
      discrepancies: 0,
    },
    error: null,
    endedAt: null,
  };
}

/** Stores a run together with the job that carries it out. */
export function start(run: Reconciliation): Change {
  const { id, merchantId, connectionId } = run;
  return [insertRun.of(run), enqueue({ id, merchantId, lane: laneOf(TOPIC, connectionId) })];
}
