import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { CLOCK_MARGIN_MS, hasEffect, missingHere } from '../comparison.js';
import { Findings } from '../findings.js';
import { covers, type Reconciliation } from '../reconciliation.entity.js';
import { doubt, keysOf, matchRecord, type StoredRecord } from '../records.js';
import { BATCH, lookUps, type Step } from './step.js';

const FITS = `o.connection_id = $3
  AND (r.kind IS NULL OR r.kind = o.kind OR r.kind = 'outgoing' AND o.kind <> 'charge')`;

const chargeNamed = (providerId: string) => `
  SELECT id FROM operations
  WHERE provider_id = ${providerId} AND connection_id = $3 AND kind = 'charge'
    AND status = 'completed' LIMIT 1`;

/** The ways to find a record's operation, the surest first. */
const WAYS = [
  `SELECT id FROM operations o WHERE id = r.named_id AND ${FITS}`,
  // An operation that failed may share its provider id with the one that did not.
  `SELECT id FROM operations o WHERE provider_id = r.provider_id AND ${FITS}
   ORDER BY status IN ('failed', 'canceled'), ended_at DESC LIMIT 1`,
  // Any of a payout's signed transactions may be the one that was mined.
  `SELECT o.id FROM attempts a JOIN operations o ON o.id = a.operation_id
   WHERE a.transaction_hash = r.provider_id AND ${FITS} LIMIT 1`,
  // Some statements list a refund under its charge's id. Equal refunds pair off in order.
  `SELECT id FROM operations
   WHERE r.line IS NOT NULL AND r.kind IN ('refund', 'outgoing') AND kind = 'refund'
     AND payment_id = coalesce(r.named_id, (${chargeNamed('r.provider_id')})) AND connection_id = $3
     AND status = 'completed' AND settled_amount = r.amount AND ended_at >= $5
   ORDER BY id OFFSET r.copy LIMIT 1`,
];

// An operation in flight may not know its provider id yet. It must be sought in the same snapshot as
// the match, or it could learn the id in between and be missed by both.
const IN_FLIGHT = `
  SELECT connection_id, kind, amount, currency, min(created_at) AS since FROM operations
  WHERE status IN ('processing', 'unknown') AND merchant_id = $4 AND connection_id = $3
    AND provider_id IS NULL
  GROUP BY connection_id, kind, amount, currency`;

const MATCH = `
  WITH matched AS MATERIALIZED (
    SELECT r.*, coalesce(${WAYS.map((way) => `(${way})`).join(', ')}) AS found_id
    FROM (SELECT * FROM reconciliation_records
          WHERE key > $1 AND key < $2 AND operation_id IS NULL ORDER BY key LIMIT ${BATCH}) r
  ), in_flight AS MATERIALIZED (${IN_FLIGHT})
  SELECT r.*, (SELECT ended_at FROM operations WHERE id = r.found_id LIMIT 1) AS ended_at,
    CASE WHEN found_id IS NULL THEN (${chargeNamed('r.refund_of')}) END AS charge_id,
    found_id IS NULL AND named_id IS NULL AND EXISTS (
      SELECT FROM in_flight o
      WHERE (o.amount, o.currency) = (r.amount, r.currency) AND ${FITS}
        -- A statement's time is only the start of its day.
        AND o.since < r.at + CASE WHEN r.line IS NULL THEN interval '${CLOCK_MARGIN_MS} ms'
                                  ELSE interval '26 hours' END
    ) AS may_be_in_flight
  FROM matched r ORDER BY key`;

interface Match extends StoredRecord {
  foundId: string | null;
  endedAt: Date | null;
  /** The charge of a refund that we do not know. */
  chargeId: string | null;
  mayBeInFlight: boolean;
}

/** Finds the operation that each record is about. */
@Injectable()
export class Matcher {
  constructor(
    private readonly database: Database,
    private readonly findings: Findings,
  ) {}

  /** A refund that nobody here asked for prompts a look-up of its charge, which records it. */
  async matchAndInquire(run: Reconciliation): Promise<Step> {
    const { strays, writes, cursor } = await this.match(run);
    const wakes = lookUps(
      run,
      strays.flatMap(({ chargeId }) => chargeId ?? []),
    );
    const progress = { cursor, lookUps: run.progress.lookUps + wakes.length };
    return { writes: [...writes, ...wakes], progress, more: cursor !== undefined };
  }

  /** A record that still has no operation is missing here. */
  async matchAndReport(run: Reconciliation): Promise<Step> {
    const { strays, writes, cursor } = await this.match(run);
    const found = strays.map((record) => missingHere(record, run));
    return {
      writes: [...writes, ...(await this.findings.report(run, found))],
      progress: { cursor, discrepancies: run.progress.discrepancies + found.length },
      more: cursor !== undefined,
    };
  }

  private async match(run: Reconciliation) {
    const matches = await this.database.query<Match>(MATCH, [
      ...keysOf(run.id, run.progress.cursor),
      run.connectionId,
      run.merchantId,
      new Date(run.periodFrom.getTime() - CLOCK_MARGIN_MS),
    ]);
    const writes = matches.flatMap(({ key, foundId, at, endedAt }) => {
      if (foundId === null) return [];
      // The comparing stage reads only the operations that ended in the period.
      const isAtEdge = covers(run, at) && !covers(run, endedAt);
      const matched = matchRecord.of({ key, operationId: foundId });
      return isAtEdge ? [matched, doubt(run.id, foundId)] : [matched];
    });
    const strays = matches.filter(
      (each) =>
        each.foundId === null && !each.mayBeInFlight && hasEffect(each) && covers(run, each.at),
    );
    return { strays, writes, cursor: matches[BATCH - 1]?.key };
  }
}
