// These work out afresh what the books should say. They share no arithmetic with the code that posts.

import { ACCOUNT_SUMS, changeIn, MOVES_BALANCE, rowsOfTotals } from '../../ledger/ledger-sql.js';
import type { Check } from './check.js';
import { FINAL } from './operation-checks.js';

const APPEND_ONLY = '{adjustments,audit_entries,events,ledger_entries,settlements,timeline}';

/** What each operation and adjustment should have added to each account. */
const OWED = `
  SELECT id, connection_id, merchant_id, owed.* FROM operations,
    LATERAL (SELECT (coalesce(settled_amount, 0) - reversed_amount)
                      * CASE kind WHEN 'charge' THEN 1 ELSE -1 END AS moved,
                    CASE WHEN status IN (${FINAL}) THEN 0 ELSE amount END AS pending,
                    CASE WHEN status IN (${FINAL}) THEN coalesce(fee_amount, 0) ELSE 0 END AS fee) figures,
    LATERAL (VALUES
      ('balance', currency, moved), ('customers', currency, -moved),
      (CASE kind WHEN 'charge' THEN 'pending_in' ELSE 'pending_out' END, currency, pending),
      ('expected', currency, -pending),
      ('fees', fee_currency, fee), ('balance', fee_currency, -fee)) owed(account, currency, amount)
  UNION ALL
  SELECT id, connection_id, merchant_id, account, currency,
         amount * sign * CASE direction WHEN 'in' THEN 1 ELSE -1 END
  FROM adjustments, (VALUES ('balance', 1), ('adjustments', -1)) side(account, sign)`;

export const BOOK_CHECKS: Check[] = [
  {
    name: 'append_only',
    promise: 'PostgreSQL refuses to change the ledger and the other permanent records.',
    sql: `
      SELECT id FROM unnest('${APPEND_ONLY}'::text[]) id WHERE NOT EXISTS (
        SELECT FROM pg_trigger
        WHERE tgrelid = id::regclass AND tgname = 'append_only' AND tgenabled IN ('O', 'A'))`,
  },
  {
    name: 'amounts',
    promise: 'Only what completed has a settled amount, and its reversals add up.',
    sql: `
      SELECT id FROM operations
      WHERE (status = 'completed') <> (settled_amount IS NOT NULL) OR reversed_amount <> (
        SELECT coalesce(sum((reversal ->> 'amount')::numeric), 0)
        FROM jsonb_array_elements(reversals) reversal)`,
  },
  {
    name: 'ledger',
    promise: 'The entries of each operation and adjustment come to its amounts in every account.',
    sql: `
      SELECT id FROM (
        ${OWED}
        UNION ALL
        SELECT source_id, connection_id, merchant_id, account, currency, amount * sign
        FROM ledger_entries, LATERAL (VALUES (to_account, -1), (from_account, 1)) side(account, sign)
      ) differences
      WHERE amount <> 0
      GROUP BY id, connection_id, merchant_id, account, currency HAVING sum(amount) <> 0`,
  },
  {
    name: 'refunds',
    promise: "A charge's refund totals are those of its refunds, which never exceed it.",
    sql: `
      SELECT id FROM (
        SELECT payment_id AS id, merchant_id,
               sum(coalesce(settled_amount, 0) - reversed_amount) AS refunded,
               sum(coalesce(settled_amount, amount) - reversed_amount) AS reserved
        FROM operations WHERE kind = 'refund' AND status NOT IN ('failed', 'canceled')
        GROUP BY 1, 2) r
      FULL JOIN operations USING (id, merchant_id)
      WHERE (coalesce(refunded, 0), coalesce(reserved, 0))
              IS DISTINCT FROM (refunded_amount, reserved_amount)
         OR reserved > CASE kind WHEN 'charge' THEN coalesce(settled_amount, 0) ELSE 0 END`,
  },
  {
    name: 'payout_totals',
    promise: 'The totals behind daily_total are those of the payouts.',
    sql: `
      SELECT connection_id AS id FROM (
        SELECT connection_id, currency, minute, -amount AS amount FROM payout_totals
        UNION ALL
        SELECT connection_id, currency, date_trunc('minute', created_at),
               coalesce(settled_amount, amount)
        FROM operations WHERE kind = 'payout' AND status NOT IN ('failed', 'canceled')
      ) differences
      GROUP BY connection_id, currency, minute HAVING sum(amount) <> 0`,
  },
  {
    name: 'checkpoints',
    promise: "Each balance's checkpoint is the sum of the entries that it covers.",
    sql: `
      SELECT connection_id AS id FROM balance_checkpoints k WHERE EXISTS (
        SELECT FROM (${rowsOfTotals('k.totals')}) stored
        FULL JOIN (SELECT ${ACCOUNT_SUMS} FROM ledger_entries
                   WHERE (connection_id, merchant_id) = (k.connection_id, k.merchant_id)
                     AND position <= k.position GROUP BY currency) summed USING (currency)
        WHERE stored IS DISTINCT FROM summed)`,
  },
  {
    name: 'settlement_chain',
    promise: 'Each settlement begins where the one before it ended, with its closing balance.',
    sql: `
      SELECT id FROM (
        SELECT id, (number, since, prior_position, scan_after, opening_balance) IS DISTINCT FROM (
          lag(number, 1, 0) OVER books + 1, lag(until) OVER books,
          lag(last_position, 1, 0) OVER books, lag(next_scan_after, 1, 0) OVER books,
          lag(opening_balance + gross - fee, 1, 0) OVER books) AS broken
        FROM settlements WINDOW books AS (PARTITION BY connection_id, currency ORDER BY number)) s
      WHERE broken`,
  },
  {
    name: 'settlement_totals',
    promise: "Each settlement's totals are those of its entries, with none passed over.",
    sql: `
      SELECT s.id FROM settlements s, LATERAL (
        SELECT coalesce(sum(${changeIn('balance')}) FILTER (WHERE inside), 0) AS net,
               coalesce(sum(${changeIn('fees')}) FILTER (WHERE inside), 0) AS fee,
               count(DISTINCT (position, source_id)) FILTER (WHERE inside) AS line_count,
               min(position) FILTER (WHERE NOT inside) AS first_left
        FROM ledger_entries e, LATERAL (SELECT at < until AND position <= last_position AS inside) i
        WHERE (e.connection_id, e.merchant_id, e.currency) = (s.connection_id, s.merchant_id, s.currency)
          AND position > scan_after AND position <= greatest(last_position, next_scan_after)
          AND ${MOVES_BALANCE} AND (position > prior_position OR at >= since)) found
      WHERE (found.net, found.fee, found.line_count) <> (s.gross - s.fee, s.fee, s.line_count)
         OR first_left <= next_scan_after`,
  },
];
