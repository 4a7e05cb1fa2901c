import type { EntityManager } from 'typeorm';
import { WriteKind } from '../../platform/database/write.js';
import { idFloor } from '../../platform/ids.js';
import type { Operation } from '../operation.entity.js';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

type Scope = Pick<Operation, 'connectionId' | 'merchantId' | 'currency'>;

/** Payouts are totalled by the minute, so that a day's sum costs the same however many there are. */
export const adjustPayoutTotal = new WriteKind<Scope & Pick<Operation, 'amount' | 'createdAt'>>({
  name: 'adjust_payout_total',
  columns: {
    connectionId: 'text',
    merchantId: 'text',
    currency: 'text',
    createdAt: 'timestamptz',
    amount: 'numeric',
  },
  sql: (rows) => `
    INSERT INTO payout_totals (connection_id, merchant_id, currency, minute, amount)
    SELECT connection_id, merchant_id, currency, date_trunc('minute', created_at), sum(amount)
    FROM ${rows} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (connection_id, merchant_id, currency, minute)
    DO UPDATE SET amount = payout_totals.amount + excluded.amount`,
});

/**
 * The payouts of the last 24 hours that are not failed or canceled. It holds off every other payout
 * of the scope until the transaction ends, so the answer stays true that long.
 */
export async function lockDailyTotal(
  manager: EntityManager,
  { connectionId, merchantId, currency }: Scope,
  now: Date,
): Promise<bigint> {
  const since = new Date(now.getTime() - DAY_MS);
  const firstWholeMinute = new Date(Math.ceil(since.getTime() / MINUTE_MS) * MINUTE_MS);
  await manager.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [
    `payouts ${connectionId} ${currency}`,
  ]);
  const [row] = await manager.query<{ total: bigint }[]>(
    `SELECT (SELECT coalesce(sum(amount), 0) FROM payout_totals
             WHERE connection_id = $1 AND merchant_id = $2 AND currency = $3 AND minute >= $4)
          + (SELECT coalesce(sum(coalesce(settled_amount, amount)), 0) FROM operations
             WHERE merchant_id = $2 AND id >= $5 AND id < $6 AND connection_id = $1
               AND currency = $3 AND kind = 'payout' AND status NOT IN ('failed', 'canceled')) AS total`,
    [
      connectionId,
      merchantId,
      currency,
      firstWholeMinute,
      idFloor('pay', since),
      idFloor('pay', firstWholeMinute),
    ],
  );
  if (!row) throw new Error('The daily total could not be read.');
  return row.total;
}
