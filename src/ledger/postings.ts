import { WriteKind, type Write } from '../platform/database/write.js';
import type { Money } from '../platform/money.js';

/**
 * Each connection has these accounts in each currency. `balance` is the merchant's money at the
 * rail, and the two `pending` accounts hold what is in flight. The rest are the outside world.
 */
export type Account =
  'balance' | 'pending_in' | 'pending_out' | 'expected' | 'customers' | 'fees' | 'adjustments';

/** `in_flight` and `released` only move the pending accounts. Every other type moves the balance. */
export type EntryType =
  'in_flight' | 'released' | 'charge' | 'refund' | 'payout' | 'fee' | 'reversal' | 'adjustment';

/** An amount that leaves one account and enters another, and so sums to zero. */
export interface Posting extends Money {
  type: EntryType;
  fromAccount: Account;
  toAccount: Account;
}

/** Whose books a posting goes in, and the operation or adjustment that caused it. */
export interface PostingSource {
  merchantId: string;
  connectionId: string;
  sourceId: string;
  at: Date;
}

const appendEntry = new WriteKind<Posting & PostingSource>({
  name: 'append_ledger_entry',
  columns: {
    merchantId: 'text',
    connectionId: 'text',
    type: 'text',
    sourceId: 'text',
    fromAccount: 'text',
    toAccount: 'text',
    amount: 'numeric',
    currency: 'text',
    at: 'timestamptz',
  },
  sql: (rows) => `
    INSERT INTO ledger_entries (position, merchant_id, connection_id, type, source_id,
                                from_account, to_account, amount, currency, at)
    SELECT (SELECT commit_position()), merchant_id, connection_id, type, source_id,
           from_account, to_account, amount, currency, at
    FROM ${rows}`,
});

export function post(source: PostingSource, posting: Posting): Write {
  const { merchantId, connectionId, sourceId, at } = source;
  const { type, fromAccount, toAccount, amount, currency } = posting;
  return appendEntry.of({
    merchantId,
    connectionId,
    sourceId,
    at,
    type,
    fromAccount,
    toAccount,
    amount,
    currency,
  });
}
