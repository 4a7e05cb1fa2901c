import { Injectable } from '@nestjs/common';
import type { OpenConnection } from '../../connections/connections.js';
import { Balances } from '../../ledger/balances.js';
import { Config } from '../../platform/config.js';
import { Database } from '../../platform/database/database.js';
import type { Finding } from '../discrepancy.entity.js';
import { Findings, reserveSubject } from '../findings.js';
import type { Reconciliation, Reserve } from '../reconciliation.entity.js';
import { askRail, type Step } from './step.js';

/** A difference is reported only if it is there at each of these readings. */
const READINGS = 3;
/** The fee of an operation in flight is guessed from those of this many that ended last. */
const FEE_SAMPLE = 200;
/** A chain's fee can jump from one block to the next. */
const FEE_HEADROOM = 3;

// An operation that is open may be in the rail's balance and not in ours. One that has ended since
// the first reading may be in either and not in the other. One that ended after the period has not
// been compared, so it may have a fee that we have not heard of.
const LEEWAY = `
  WITH moving AS (
    SELECT kind, currency, fee_amount, fee_currency, false AS ended,
           greatest(amount, (progress->'seen'->>'amount')::numeric) AS amount
    FROM operations
    WHERE status IN ('processing', 'unknown', 'confirmed') AND merchant_id = $1 AND connection_id = $2
    UNION ALL
    SELECT kind, currency, fee_amount, fee_currency, true, coalesce(settled_amount, 0)
    FROM operations WHERE connection_id = $2 AND ended_at >= $3
  ), unpriced AS (
    SELECT (SELECT count(*) FROM moving WHERE fee_amount IS NULL) + count(*) AS operations
    FROM operations
    WHERE connection_id = $2 AND status = 'completed' AND fee_amount IS NULL
      AND ended_at >= greatest($4, $3::timestamptz - interval '1 day') AND ended_at < $3
  ), latest AS (
    SELECT fee_amount, fee_currency FROM operations
    WHERE connection_id = $2 AND ended_at IS NOT NULL ORDER BY ended_at DESC LIMIT ${FEE_SAMPLE}
  )
  SELECT currency, sum(above) AS above, sum(below) AS below FROM (
    SELECT currency, CASE WHEN ended OR kind = 'charge' THEN amount ELSE 0 END AS above,
                     CASE WHEN ended OR kind <> 'charge' THEN amount ELSE 0 END AS below
    FROM moving
    UNION ALL
    SELECT fee_currency, CASE WHEN ended OR fee_amount < 0 THEN abs(fee_amount) ELSE 0 END,
                         CASE WHEN ended OR fee_amount > 0 THEN abs(fee_amount) ELSE 0 END
    FROM moving WHERE fee_amount IS NOT NULL
    UNION ALL
    SELECT fee_currency, 0, max(fee_amount) * ${FEE_HEADROOM} * (SELECT operations FROM unpriced)
    FROM latest WHERE fee_amount > 0 GROUP BY fee_currency
  ) parts GROUP BY currency`;

/** How far above and below the ledger's balance traffic could have put the rail's. */
interface Leeway {
  currency: string;
  above: bigint;
  below: bigint;
}

/** Compares the ledger's balance with what the rail holds, without stopping either. */
@Injectable()
export class ReserveCheck {
  constructor(
    private readonly balances: Balances,
    private readonly config: Config,
    private readonly database: Database,
    private readonly findings: Findings,
  ) {}

  async check(run: Reconciliation, connection: OpenConnection): Promise<Step> {
    const { reserve: earlier, steps, discrepancies } = run.progress;
    const since = earlier?.since ?? Date.now();
    const reading = await this.read(run, connection, new Date(since));
    if (!reading) return { progress: { reserve: undefined }, more: false };

    const results = reading.map((now): Reserve => {
      const before = earlier?.results.find(({ currency }) => currency === now.currency);
      const wasDifferent = !earlier || before?.result === 'differs';
      return now.result !== 'differs' || wasDifferent ? now : { ...now, result: 'inconclusive' };
    });
    const progress = { reserve: { since, results } };
    const different = results.filter(({ result }) => result === 'differs');
    if (different.length > 0 && steps + 1 < READINGS) {
      return { progress, more: true, waitMs: this.config.retryBaseMs };
    }
    const found = different.map((reserve) => balanceMismatch(reserve, run));
    return {
      writes: await this.findings.report(run, found),
      progress: { ...progress, discrepancies: discrepancies + found.length },
      more: false,
    };
  }

  /** The order matters: whatever moves between two of these reads is counted by the last. */
  private async read(
    { periodTo }: Reconciliation,
    connection: OpenConnection,
    since: Date,
  ): Promise<Reserve[] | undefined> {
    const held = await askRail(() => connection.rail.balances());
    if (!held) return undefined;
    const booked = await this.balances.ofConnection(connection);
    const { merchantId, id } = connection;
    const leeways = await this.database.query<Leeway>(LEEWAY, [merchantId, id, since, periodTo]);

    const currencies = new Set([...booked, ...held].map(({ currency }) => currency));
    return [...currencies].sort().map((currency) => {
      const isIt = (each: { currency: string }) => each.currency === currency;
      const ours = booked.find(isIt)?.balance ?? 0n;
      const theirs = held.filter(isIt).reduce((sum, { amount }) => sum + amount, 0n);
      const { above = 0n, below = 0n } = leeways.find(isIt) ?? {};
      const isExplained = theirs >= ours - below && theirs <= ours + above;
      const result = theirs === ours ? 'agrees' : isExplained ? 'inconclusive' : 'differs';
      return { currency, ours: ours.toString(), theirs: theirs.toString(), result };
    });
  }
}

function balanceMismatch({ currency, ours, theirs }: Reserve, run: Reconciliation): Finding {
  const difference = BigInt(theirs) - BigInt(ours);
  return {
    kind: 'balance_mismatch',
    subject: reserveSubject(run, currency),
    signature: `balance_mismatch ${difference}`,
    paymentId: null,
    operationId: null,
    providerId: null,
    ours: { amount: ours, currency },
    theirs: { amount: theirs, currency },
    summary: `The ledger's balance is ${ours} ${currency}, but the rail holds ${theirs} (in smallest units).`,
    at: null,
  };
}
