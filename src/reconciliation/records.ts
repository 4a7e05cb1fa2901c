// A run's working tables: the other side's records, and the operations that need a second look.

import { WriteKind, type Write } from '../platform/database/write.js';
import type { Kind, RailRecord } from '../rails/rail.js';

/** One record of the other side, from a rail's list or a statement. */
export interface Theirs {
  providerId: string;
  /** The operation that the record names. It need not be one of ours. */
  namedId: string | null;
  refundOf: string | null;
  /** A statement may give no type, or only a minus sign. */
  kind: Kind | 'outgoing' | null;
  status: RailRecord['status'];
  amount: bigint;
  currency: string;
  feeAmount: bigint | null;
  feeCurrency: string | null;
  at: Date;
  /** Its row in a statement. */
  line: number | null;
}

export interface StoredRecord extends Theirs {
  key: string;
  reconciliationId: string;
  /** How many records just like it came before it on its page. */
  copy: number;
  /** The operation that it was matched to. */
  operationId: string | null;
}

const insertRecord = WriteKind.insert<Omit<StoredRecord, 'operationId'>>(
  'reconciliation_records',
  {
    key: 'text',
    reconciliationId: 'text',
    providerId: 'text',
    namedId: 'text',
    refundOf: 'text',
    kind: 'text',
    status: 'text',
    amount: 'numeric',
    currency: 'text',
    feeAmount: 'numeric',
    feeCurrency: 'text',
    at: 'timestamptz',
    copy: 'int',
    line: 'int',
  },
  'ON CONFLICT DO NOTHING',
);

export const matchRecord = new WriteKind<{ key: string; operationId: string }>({
  name: 'match_record',
  columns: { key: 'text', operationId: 'text' },
  sql: (rows) => `
    UPDATE reconciliation_records t SET operation_id = r.operation_id
    FROM ${rows} r WHERE t.key = r.key AND t.key = ANY (ARRAY(SELECT key FROM ${rows}))`,
});

const insertDoubt = WriteKind.insert<{ key: string; operationId: string }>(
  'reconciliation_doubts',
  { key: 'text', operationId: 'text' },
  'ON CONFLICT DO NOTHING',
);

/**
 * Gives the function that stores the records of one page. A record that another page has shown is
 * the same record, since pages can overlap. One that a page shows twice is there twice.
 */
export function pageWriter(reconciliationId: string): (record: Theirs) => Write {
  const copies = new Map<string, number>();
  return (record) => {
    const { providerId, namedId, kind, status, amount } = record;
    // A transfer that was read before and after it became final took effect once.
    const outcome = status === 'confirmed' ? 'completed' : status;
    const identity = [providerId, namedId, kind, outcome, amount].join('/');
    const copy = copies.get(identity + status) ?? 0;
    copies.set(identity + status, copy + 1);
    const key = `${reconciliationId}/${identity}/${copy}`;
    return insertRecord.of({ ...record, key, reconciliationId, copy });
  };
}

export function doubt(reconciliationId: string, operationId: string): Write {
  return insertDoubt.of({ key: `${reconciliationId}/${operationId}`, operationId });
}

/** The bounds, both excluded, of a run's keys after `cursor`. "0" is the character after "/". */
export function keysOf(reconciliationId: string, cursor = reconciliationId): [string, string] {
  return [cursor, `${reconciliationId}0`];
}
