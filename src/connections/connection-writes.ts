import type { EntityManager } from 'typeorm';
import { closeCase, openCase } from '../cases/case-writes.js';
import { Stale } from '../platform/database/errors.js';
import { WriteKind, type Change, type Write } from '../platform/database/write.js';
import type { ConnectionFault } from '../rails/observation.js';

const PAUSED = '/paused';

interface Owned {
  connectionId: string;
  merchantId: string;
}

const pauseConnection = new WriteKind<Owned>({
  name: 'pause_connection',
  columns: { connectionId: 'text' },
  sql: (rows) => `
    UPDATE connections SET paused = true, revision = revision + 1
    WHERE id IN (SELECT connection_id FROM ${rows}) AND NOT paused`,
});

const checkRevision = new WriteKind<{ id: string; revision: number }>({
  name: 'check_revision',
  role: 'required',
  columns: { id: 'text', revision: 'int' },
  sql: (rows) => `SELECT FROM connections JOIN ${rows} USING (id, revision)`,
});

/** Makes a change `Stale` if the connection has been paused or edited since it was read. */
export function underRevision(connection: { id: string; revision: number }): Write {
  return checkRevision.of(connection);
}

export function reportFault(owner: Owned, { detail, pause = false }: ConnectionFault): Change {
  const { connectionId } = owner;
  const summary = pause ? `${detail} The connection is paused.` : detail;
  const opened = openCase({ ...faultCase(owner, pause), connectionId, summary });
  return pause ? [opened, pauseConnection.of(owner)] : [opened];
}

export function clearFault(owner: Owned): Write {
  return closeCase(faultCase(owner, false), 'The provider accepts calls again.');
}

export function clearPause(owner: Owned): Write {
  return closeCase(faultCase(owner, true), 'An operator resumed the connection.');
}

export function isPauseCase({ subject }: { subject: string }): boolean {
  return subject.endsWith(PAUSED);
}

/** A fault that pauses has a case of its own, since a call that works does not end it. */
function faultCase({ connectionId, merchantId }: Owned, pause: boolean) {
  const subject = pause ? connectionId + PAUSED : connectionId;
  return { kind: 'connection_fault', subject, merchantId } as const;
}

/**
 * Locks a connection's signer until the transaction ends, and gives its next nonce or Sequence.
 * `markSequenceUsed` commits with the attempt that takes it, so none is ever skipped or shared.
 */
export async function lockSigner(
  manager: EntityManager,
  { id, revision }: { id: string; revision: number },
): Promise<number> {
  const [row] = await manager.query<{ next: string }[]>(
    'SELECT next_sequence AS next FROM connections WHERE id = $1 AND revision = $2 FOR NO KEY UPDATE',
    [id, revision],
  );
  if (!row) throw new Stale('The connection has changed, and may be paused.');
  return Number(row.next);
}

// Only one of an operation's attempts can land, so each operation counts once, at its dearest.
const RESERVED = `
  SELECT currency, sum(amount)::text AS amount FROM (
    SELECT reserve.key AS currency, max(reserve.value::numeric) AS amount
    FROM attempts a, jsonb_each_text(a.plan->'reserves') reserve
    WHERE a.merchant_id = $1 AND a.plan->'reserves' IS NOT NULL
      AND (a.plan->>'sequence')::bigint >= $3 AND (a.plan->>'sequence')::bigint < $4
      AND $2 = (SELECT connection_id FROM operations
                WHERE id = a.operation_id AND merchant_id = a.merchant_id)
    GROUP BY a.operation_id, reserve.key
  ) dearest GROUP BY currency`;

/** What a locked signer's sequences in a range can still spend, by currency. */
export async function reservedBySigner(
  manager: EntityManager,
  { id, merchantId }: { id: string; merchantId: string },
  { from, next }: { from: number; next: number },
): Promise<Map<string, bigint>> {
  if (from >= next) return new Map();
  const values = [merchantId, id, from, next];
  const rows = await manager.query<{ currency: string; amount: string }[]>(RESERVED, values);
  return new Map(rows.map(({ currency, amount }) => [currency, BigInt(amount)]));
}

export const markSequenceUsed = new WriteKind<{ connectionId: string; sequence: number }>({
  name: 'mark_sequence_used',
  role: 'required',
  columns: { connectionId: 'text', sequence: 'bigint' },
  sql: (rows) => `
    UPDATE connections c SET next_sequence = r.sequence + 1 FROM ${rows} r
    WHERE c.id = r.connection_id AND c.next_sequence <= r.sequence RETURNING true`,
});
