import type { EntityManager } from 'typeorm';
import type { Database } from '../../platform/database/database.js';

/** Differs after a move to another cluster, a promotion, a recovery to a point in time, or a reload of a dump. */
const IDENTITY = `(SELECT concat_ws('/', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8),
  (SELECT oid FROM pg_database WHERE datname = current_database()), 'installation'::regclass::oid)
  FROM pg_control_system())`;

/** Past any revision of a connection that a running process remembers from the lost history. */
const REVISION_JUMP = 10_000;

// One statement, so that no worker can see the new identity and an unmarked operation. Positions
// jump to a value taken from the clock, past every one that the lost history can have handed out.
function markOpenOperations(condition: string): string {
  return `
    WITH moved AS (
      UPDATE installation SET
        database_identity = ${IDENTITY},
        position_offset = (extract(epoch FROM clock_timestamp()) * 1e9)::bigint
      WHERE ${condition} RETURNING true
    ), marked AS (
      UPDATE operations SET progress = progress || '{"restored": true}', version = version + 1
      WHERE EXISTS (SELECT FROM moved) AND status <> 'completed' AND status NOT IN ('failed', 'canceled')
      RETURNING id, merchant_id
    ), revised AS (
      UPDATE connections SET revision = revision + ${REVISION_JUMP} WHERE EXISTS (SELECT FROM moved)
    ), woken AS (
      UPDATE outbox SET due_at = now(), lease = NULL FROM marked
      WHERE (outbox.id, outbox.merchant_id) = (marked.id, marked.merchant_id)
    )
    SELECT count(*)::int AS marked FROM marked`;
}

export const MARK_IF_RESTORED = markOpenOperations(
  `database_identity IS DISTINCT FROM ${IDENTITY}`,
);

/** Makes every open operation count as possibly sent, and says how many there were. */
export async function markRestored(
  database: Database,
  sql: string,
  transaction?: EntityManager,
): Promise<number> {
  const [row] = await database.query<{ marked: number }>(sql, [], transaction);
  return row?.marked ?? 0;
}

/** The same on an operator's word, when servers may be running. */
export function markAsRestored(database: Database): Promise<number> {
  return database.transaction(async (manager) => {
    // A commit that has taken its position must end first, or the jump would leave it behind readers.
    await manager.query('LOCK TABLE installation');
    return markRestored(database, markOpenOperations('true'), manager);
  });
}
