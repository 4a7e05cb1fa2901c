import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Config } from '../platform/config.js';
import { Database } from '../platform/database/database.js';
import { Lifecycle } from '../platform/lifecycle.js';
import {
  ACCOUNT_SUMS,
  endOfFirst,
  entriesIn,
  FIRST_POSITION,
  LAST_POSITION,
  rowsOfTotals,
  SAFE_POSITION,
  type Stretch,
} from './ledger-sql.js';

/** A connection's money in one currency. */
export interface Balance {
  connectionId: string;
  connectionName: string;
  currency: string;
  balance: bigint;
  pendingIn: bigint;
  pendingOut: bigint;
}

/** A read sums at most the entries of this many first retry waits: two seconds by default. */
const ROLL_UP_EVERY = 2;
/** Together these bound one statement, however far the checkpoints are behind. */
const CONNECTIONS_A_STEP = 100;
const ENTRIES_A_STEP = 20_000;

const BOOKS = `connections c
  LEFT JOIN balance_checkpoints k ON (k.connection_id, k.merchant_id) = (c.id, c.merchant_id)`;

function sinceCheckpoint(through: string): Stretch {
  const after = `coalesce(k.position, ${FIRST_POSITION})`;
  return { connectionId: 'c.id', merchantId: 'c.merchant_id', after, through };
}

function totalsThrough(position: string): string {
  return `
    SELECT currency, sum(balance) AS balance, sum(pending_in) AS pending_in,
           sum(pending_out) AS pending_out
    FROM (${rowsOfTotals('k.totals')}
          UNION ALL
          SELECT ${ACCOUNT_SUMS} FROM ${entriesIn(sinceCheckpoint(position))} GROUP BY currency) parts
    GROUP BY currency`;
}

const READ = `
  SELECT c.id AS connection_id, c.name AS connection_name, total.*
  FROM ${BOOKS}, LATERAL (${totalsThrough(LAST_POSITION)}) total
  WHERE c.merchant_id = $1 AND ($2::text IS NULL OR c.id = $2)
  ORDER BY c.name, total.currency`;

const BEHIND = `
  SELECT c.id FROM ${BOOKS}, LATERAL (${endOfFirst(1, sinceCheckpoint(SAFE_POSITION))}) next
  WHERE next.position IS NOT NULL ORDER BY c.id`;

// A checkpoint's totals follow from its position alone, so processes that race agree.
const ROLL_UP = `
  WITH step AS (
    SELECT c.id, c.merchant_id, next.position, next.is_full,
           (SELECT jsonb_agg(total) FROM (${totalsThrough('next.position')}) total) AS totals
    FROM ${BOOKS}, LATERAL (${endOfFirst(ENTRIES_A_STEP, sinceCheckpoint(SAFE_POSITION))}) next
    WHERE c.id = ANY ($1) AND next.position IS NOT NULL
  ), saved AS (
    INSERT INTO balance_checkpoints (connection_id, merchant_id, position, totals)
    SELECT id, merchant_id, position, totals FROM step ORDER BY id
    ON CONFLICT (connection_id, merchant_id)
    DO UPDATE SET position = excluded.position, totals = excluded.totals
    WHERE balance_checkpoints.position < excluded.position
  )
  SELECT id FROM step WHERE is_full`;

/**
 * A balance is a checkpoint plus every later entry, read in one snapshot. So it is exact however old
 * the checkpoint is, and no payment has to update a row that others want.
 */
@Injectable()
export class Balances implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.roles.includes('worker')) return;
    const pauseMs = this.config.retryBaseMs * ROLL_UP_EVERY;
    this.lifecycle.repeat('balance roll-up', pauseMs, () => this.rollUp());
  }

  ofMerchant(merchantId: string): Promise<Balance[]> {
    return this.database.query(READ, [merchantId, null]);
  }

  /** One for each currency that the connection has an entry in. */
  ofConnection(
    { id, merchantId }: { id: string; merchantId: string },
    transaction?: EntityManager,
  ): Promise<Balance[]> {
    return this.database.query(READ, [merchantId, id], transaction);
  }

  private async rollUp(): Promise<void> {
    const behind = await this.database.query<{ id: string }>(BEHIND);
    while (behind.length > 0 && !this.lifecycle.stopping.aborted) {
      const ids = behind.splice(0, CONNECTIONS_A_STEP).map(({ id }) => id);
      const stillBehind = await this.database.query<{ id: string }>(ROLL_UP, [ids]);
      behind.push(...stillBehind);
    }
  }
}
