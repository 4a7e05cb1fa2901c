// Pieces of SQL that every reader of the ledger shares. Their arguments are SQL too, never input.

import type { Account } from './postings.js';

/** Before every entry, and after every entry. */
export const FIRST_POSITION = '0';
export const LAST_POSITION = '9223372036854775807';

/** Nothing can still commit at or before this position, so a reader that stops there skips nothing. */
export const SAFE_POSITION = '(SELECT commit_watermark() - 1)';

export const MOVES_BALANCE = `'balance' IN (from_account, to_account)`;

/** What a row of `ledger_entries` adds to an account. */
export function changeIn(account: Account): string {
  return `CASE '${account}' WHEN to_account THEN amount WHEN from_account THEN -amount ELSE 0 END`;
}

/** The entries of one connection whose positions are later than `after`, up to `through`. */
export interface Stretch {
  connectionId: string;
  merchantId: string;
  after: string;
  through: string;
}

export function entriesIn({ connectionId, merchantId, after, through }: Stretch): string {
  return `ledger_entries WHERE connection_id = ${connectionId} AND merchant_id = ${merchantId}
    AND position > ${after} AND position <= ${through}`;
}

/**
 * Where a stretch's first `count` entries end, or null if it has none. Taking the stretch up to
 * there bounds the work of one statement, and never splits what was committed together.
 */
export function endOfFirst(count: number, stretch: Stretch): string {
  return `SELECT max(position) AS position, count(*) = ${count} AS is_full
    FROM (SELECT position FROM ${entriesIn(stretch)} ORDER BY position LIMIT ${count}) first`;
}

/** Sums of `ledger_entries` rows, in the shape of a checkpoint's totals. */
export const ACCOUNT_SUMS = `currency, sum(${changeIn('balance')}) AS balance,
  sum(${changeIn('pending_in')}) AS pending_in, sum(${changeIn('pending_out')}) AS pending_out`;

export function rowsOfTotals(totals: string): string {
  return `SELECT * FROM jsonb_to_recordset(${totals})
    AS total (currency text, balance numeric, pending_in numeric, pending_out numeric)`;
}
