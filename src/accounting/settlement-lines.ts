import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import {
  changeIn,
  endOfFirst,
  entriesIn,
  LAST_POSITION,
  MOVES_BALANCE,
  SAFE_POSITION,
} from '../ledger/ledger-sql.js';
import type { EntryType } from '../ledger/postings.js';
import { Database } from '../platform/database/database.js';
import { Problem } from '../platform/http/problem.js';
import type { Settlement } from './settlement.entity.js';

/** What one commit did to the balance for one operation or adjustment. */
export interface Line {
  at: Date;
  type: EntryType;
  sourceId: string;
  paymentId: string | null;
  reference: string | null;
  providerId: string | null;
  /** Negative when money left. */
  gross: bigint;
  fee: bigint;
}

/** What is known of a settlement before its lines are counted. */
type Period = Pick<
  Settlement,
  'connectionId' | 'merchantId' | 'currency' | 'since' | 'until' | 'priorPosition' | 'scanAfter'
>;
type Tally = Pick<Settlement, 'gross' | 'fee' | 'lineCount' | 'lastPosition' | 'nextScanAfter'>;

const ENTRIES_A_SUM = 100_000;
const ENTRIES_A_PAGE = 3_000;
/** As long as payonce lets a transaction of its own sit idle. */
const WATERMARK_PATIENCE_MS = 10_000;
const WATERMARK_POLL_MS = 20;

const BOOKS = { connectionId: '$1', merchantId: '$2' };
const STRETCH = { ...BOOKS, after: '$3', through: '$4' };

const LINES = `
  SELECT position, source_id, min(seq) AS seq, min(at) AS at,
         coalesce(min(type) FILTER (WHERE type <> 'fee'), 'fee') AS type,
         sum(${changeIn('balance')} + ${changeIn('fees')}) AS gross,
         sum(${changeIn('fees')}) AS fee
  FROM ${entriesIn(STRETCH)} AND ${MOVES_BALANCE} AND currency = $5 AND at < $6
    AND (position > $7 OR at >= $8)
  GROUP BY position, source_id`;

const SUM = `
  SELECT coalesce(sum(gross), 0) AS gross, coalesce(sum(fee), 0) AS fee, count(*)::int AS count,
         greatest(max(position), $9) AS last_position,
         (SELECT min(position) - 1 FROM ${entriesIn(STRETCH)} AND currency = $5 AND at >= $6)
           AS before_later
  FROM (${LINES}) line`;

// A refund with no reference of its own shows its payment's, by which the merchant knows the order.
const PAGE = `
  SELECT line.at, line.type, line.source_id, line.gross, line.fee, o.payment_id, o.provider_id,
         coalesce(o.reference, (SELECT reference FROM operations
                                WHERE id = o.payment_id AND merchant_id = $2)) AS reference
  FROM (${LINES}) line
  LEFT JOIN operations o ON o.id = line.source_id AND o.merchant_id = $2
  ORDER BY line.position, line.seq`;

const UNSAFE = { ...BOOKS, after: SAFE_POSITION, through: LAST_POSITION };
const WATERMARK = `
  SELECT ${SAFE_POSITION} AS position
  WHERE NOT EXISTS (SELECT FROM ${entriesIn(UNSAFE)} AND currency = $3 AND at < $4)`;

/** Reads a period's lines a stretch at a time. They can no longer change, so it needs no snapshot. */
@Injectable()
export class SettlementLines {
  constructor(private readonly database: Database) {}

  async tally(period: Period): Promise<Tally> {
    const safe = await this.safePosition(period);
    const sums = { gross: 0n, fee: 0n, lineCount: 0, lastPosition: period.priorPosition };
    let scanned = period.scanAfter;
    let beforeLater: string | null = null;
    for await (const { end, values } of this.stretches(period, safe, ENTRIES_A_SUM)) {
      const parts = await this.database.query<
        Omit<Tally, 'lineCount'> & { count: number; beforeLater: string | null }
      >(SUM, [...values, sums.lastPosition]);
      for (const part of parts) {
        sums.gross += part.gross;
        sums.fee += part.fee;
        sums.lineCount += part.count;
        sums.lastPosition = part.lastPosition;
        beforeLater ??= part.beforeLater;
      }
      scanned = end;
    }
    return { ...sums, nextScanAfter: beforeLater ?? scanned };
  }

  /** In the order in which they were written. */
  async *pages(settlement: Settlement): AsyncGenerator<Line[]> {
    const stretches = this.stretches(settlement, settlement.lastPosition, ENTRIES_A_PAGE);
    for await (const { values } of stretches) {
      const lines = await this.database.query<Line>(PAGE, values);
      if (lines.length > 0) yield lines;
    }
  }

  /**
   * A position behind which nothing can still commit, and which covers every entry of the period
   * that can be seen. An older transaction anywhere in the cluster holds it back.
   */
  private async safePosition({ connectionId, merchantId, currency, until }: Period) {
    const giveUpAt = Date.now() + WATERMARK_PATIENCE_MS;
    const values = [connectionId, merchantId, currency, until];
    for (;;) {
      const [safe] = await this.database.query<{ position: string }>(WATERMARK, values);
      if (safe) return safe.position;
      if (Date.now() >= giveUpAt) {
        const cause = 'A long transaction in PostgreSQL could still add entries to this period.';
        throw Problem.unavailable('ledger_busy', cause);
      }
      await sleep(WATERMARK_POLL_MS);
    }
  }

  private async *stretches(period: Period, through: string, size: number) {
    const { connectionId, merchantId, currency, until, priorPosition, since } = period;
    for (let after = period.scanAfter; ;) {
      const start = [connectionId, merchantId, after];
      const [next] = await this.database.query<{ position: string | null }>(
        endOfFirst(size, STRETCH),
        [...start, through],
      );
      const end = next?.position;
      if (!end) return;
      yield { end, values: [...start, end, currency, until, priorPosition, since] };
      after = end;
    }
  }
}
