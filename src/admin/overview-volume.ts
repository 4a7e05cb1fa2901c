import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { STATUSES, type Status } from '../payments/machine/statuses.js';
import { Database } from '../platform/database/database.js';
import { idFloor } from '../platform/ids.js';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export const RANGES = {
  '1h': { buckets: 30, bucketMs: 2 * MINUTE_MS },
  '24h': { buckets: 24, bucketMs: HOUR_MS },
  '7d': { buckets: 28, bucketMs: 6 * HOUR_MS },
};
export type Range = keyof typeof RANGES;

/** A payment commits within the statement time-out of getting its id. The rest allows for clocks. */
const SEALED_AFTER_MS = 2 * MINUTE_MS;

const NOT_COMPLETED = STATUSES.filter((status) => status !== 'completed');

// Ids carry their time, so both of these read an index that exists anyway, and not the table.
const TOTAL = 'SELECT count(*)::int AS count FROM operations WHERE id >= $1 AND id < $2';

const BY_STATUS = `
  SELECT width_bucket(o.id, $1::text[] COLLATE "C") - 1 AS bucket, s.status, count(*)::int AS count
  FROM unnest($2::text[]) s(status), merchants m, LATERAL (
    SELECT id FROM operations
    WHERE status <> 'completed' AND status = s.status AND merchant_id = m.id
      AND id >= $3 AND id < $4 OFFSET 0
  ) o GROUP BY 1, 2`;

/**
 * Payments by when they were accepted, and by their status now. Most are completed, and those are
 * never counted: they are what is left of a bucket's total, which stops changing once it is past.
 */
@Injectable()
export class OverviewVolume {
  private readonly sealedTotals = new LRUCache<string, number>({ max: 500, ttl: 6 * HOUR_MS });

  constructor(private readonly database: Database) {}

  async over(range: Range) {
    const { buckets, bucketMs } = RANGES[range];
    const end = (Math.floor(Date.now() / bucketMs) + 1) * bucketMs;
    const first = end - buckets * bucketMs;
    const starts = Array.from({ length: buckets }, (_, index) => first + index * bucketMs);
    // These come first, so that every payment among them is also in a total that is read later.
    const rows = await this.database.query<{ bucket: number; status: Status; count: number }>(
      BY_STATUS,
      [starts.map(firstIdAt), NOT_COMPLETED, firstIdAt(first), firstIdAt(end)],
    );

    const data = [];
    for (const [index, start] of starts.entries()) {
      const total = await this.total(start, start + bucketMs);
      const counts = Object.fromEntries(STATUSES.map((status) => [status, 0]));
      let completed = total;
      for (const { status, count } of rows.filter(({ bucket }) => bucket === index)) {
        counts[status] = count;
        completed -= count;
      }
      data.push({
        from: new Date(start),
        to: new Date(start + bucketMs),
        total,
        counts: { ...counts, completed: Math.max(0, completed) },
      });
    }
    return { data, next_cursor: null };
  }

  /** One short statement for each bucket, so that none holds a snapshot or a connection for long. */
  private async total(from: number, to: number): Promise<number> {
    const key = `${from}-${to}`;
    const known = this.sealedTotals.get(key);
    if (known !== undefined) return known;

    const isSealed = Date.now() > to + SEALED_AFTER_MS;
    const bounds = [firstIdAt(from), firstIdAt(to)];
    const [row] = await this.database.query<{ count: number }>(TOTAL, bounds);
    const total = row?.count ?? 0;
    if (isSealed) this.sealedTotals.set(key, total);
    return total;
  }
}

function firstIdAt(timeMs: number): string {
  return idFloor('pay', new Date(timeMs));
}
