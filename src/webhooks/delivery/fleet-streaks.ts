import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '../../platform/database/database.js';
import { MOST_PLACES } from './pacing.js';

const FRESH_MS = 1_000;
const MAX_REMEMBERED = 10_000;

const STREAK = `
  SELECT count(*)::int AS streak FROM (
    SELECT FROM delivery_attempts WHERE endpoint_id = $1 AND delivered AND id > (
      SELECT coalesce(max(id), '') FROM delivery_attempts WHERE endpoint_id = $1 AND NOT delivered)
    LIMIT ${MOST_PLACES}) successes`;

/** Each endpoint's successes in a row, for a relay that deals out deliveries and sees none of them. */
@Injectable()
export class FleetStreaks {
  private readonly streaks = new LRUCache<string, number>({
    max: MAX_REMEMBERED,
    ttl: FRESH_MS,
    allowStale: true,
    noDeleteOnStaleGet: true,
    fetchMethod: async (endpointId) => {
      const [row] = await this.database.query<{ streak: number }>(STREAK, [endpointId]);
      return row?.streak;
    },
  });

  constructor(private readonly database: Database) {}

  /** As last read. It is brought up to date in the background, for the next caller. */
  recall(endpointId: string): number {
    this.streaks.fetch(endpointId).catch(() => undefined);
    return this.streaks.get(endpointId) ?? 0;
  }
}
