import type { Database } from '../../platform/database/database.js';
import { WriteKind, type Write } from '../../platform/database/write.js';
import type { Operation } from '../operation.entity.js';

type Payout = Pick<Operation, 'connectionId' | 'merchantId' | 'currency' | 'amount' | 'createdAt'>;

const PAYOUT_COLUMNS = {
  connectionId: 'text',
  merchantId: 'text',
  currency: 'text',
  createdAt: 'timestamptz',
  amount: 'numeric',
} as const;

/** Payouts are totalled by the minute, so that a day's sum costs the same however many there are. */
export const adjustPayoutTotal = new WriteKind<Payout>({
  name: 'adjust_payout_total',
  columns: PAYOUT_COLUMNS,
  sql: (rows) => `
    INSERT INTO payout_totals (connection_id, merchant_id, currency, minute, amount)
    SELECT connection_id, merchant_id, currency, date_trunc('minute', created_at), sum(amount)
    FROM ${rows} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (connection_id, merchant_id, currency, minute)
    DO UPDATE SET amount = payout_totals.amount + excluded.amount`,
});

// A batch's payouts are judged together, before its totals are added. If they do not all fit, the
// batch is split like any other.
const checkDailyTotal = new WriteKind<Payout & { dailyTotal: bigint }>({
  name: 'check_daily_total',
  role: 'required',
  columns: { ...PAYOUT_COLUMNS, dailyTotal: 'numeric' },
  sql: (rows) => `
    WITH scope AS MATERIALIZED (
      SELECT connection_id, currency, require_daily_payouts(
        connection_id, merchant_id, currency, min(created_at), min(daily_total) - sum(amount))
      FROM ${rows} GROUP BY connection_id, merchant_id, currency ORDER BY 1, 2)
    SELECT FROM ${rows} JOIN scope USING (connection_id, currency)`,
});

/** Makes a new payout's change violate `daily_total` unless the payout fits in it. */
export function withinDailyTotal(payout: Payout, dailyTotal: bigint): Write {
  return checkDailyTotal.of({ dailyTotal, ...payout });
}

/** What counts against the daily total of a new payout. */
export async function paidOutBefore(database: Database, payout: Payout): Promise<bigint> {
  const [row] = await database.query<{ total: bigint }>(
    'SELECT daily_payouts($1, $2, $3, $4) AS total',
    [payout.connectionId, payout.merchantId, payout.currency, payout.createdAt],
  );
  if (!row) throw new Error('The daily total could not be read.');
  return row.total;
}
