import { Injectable } from '@nestjs/common';
import { laneOfConnection } from '../../payments/store/operation-writes.js';
import { Config } from '../../platform/config.js';
import { Database } from '../../platform/database/database.js';
import {
  CLOCK_MARGIN_MS,
  compare,
  isSettled,
  lacksFee,
  lacksOwnRecord,
  lifeOf,
  type Pair,
} from '../comparison.js';
import { Findings } from '../findings.js';
import { Pairs } from '../pairs.js';
import type { Reconciliation, Window } from '../reconciliation.entity.js';
import { doubt } from '../records.js';
import { firstWindow } from './listing.js';
import { LOOK_UP_GAP_MS, lookUps, type Step } from './step.js';

/** First retry waits that a run allows its look-ups beyond their spacing: a minute by default. */
const LOOK_UP_PATIENCE = 60;
const LOOK_UP_POLL_MS = 500;

// A look-up that a rail has put off until tomorrow is not one of the run's.
const LOOK_UPS_LEFT = `
  SELECT FROM outbox w JOIN operations o USING (id, merchant_id)
  WHERE w.lane = $1 AND o.status = 'completed' AND (w.lease IS NOT NULL OR w.due_at < $2) LIMIT 1`;

/**
 * Compares twice. The first look only sets aside what is in doubt. The run then gathers what could
 * explain it, and only what is still different at the second look is reported.
 */
@Injectable()
export class Comparer {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly findings: Findings,
    private readonly pairs: Pairs,
  ) {}

  async firstLook(run: Reconciliation): Promise<Step> {
    const { pairs, cursor } = await this.pairs.ended(run);
    const covered = pairs.filter(({ ours }) => ours.currency === (run.currency ?? ours.currency));
    const doubts = covered.filter((pair) => needsMoreRecords(pair, run) || lacksFee(pair));
    return {
      writes: doubts.map(({ ours }) => doubt(run.id, ours.id)),
      progress: { cursor, compared: run.progress.compared + covered.length },
      more: cursor !== undefined,
    };
  }

  /** Asks for the look-ups that could bring a late fee or a reversal, and plans what else to list. */
  async inquire(run: Reconciliation): Promise<Step> {
    const { pairs, cursor } = await this.pairs.doubted(run);
    const settled = pairs.filter(({ ours }) => isSettled(ours, run));
    const found = settled.flatMap((pair) => {
      const finding = pair.ours.status === 'completed' ? compare(pair, run) : undefined;
      return finding?.kind === 'status_mismatch' ? [finding] : [];
    });
    const undone = (await this.findings.notAccepted(found)).map(({ subject }) => subject);
    const writes = lookUps(run, [
      ...undone,
      ...settled.filter(lacksFee).map(({ ours }) => ours.id),
    ]);

    const windows = settled
      .filter((pair) => needsMoreRecords(pair, run))
      .flatMap(({ ours }) => unread(lifeOf(ours), run));
    return {
      writes,
      progress: {
        cursor,
        windows: merged([...run.progress.windows, ...windows]),
        lookUps: run.progress.lookUps + writes.length,
      },
      more: cursor !== undefined,
    };
  }

  async awaitLookUps({ connectionId, progress }: Reconciliation): Promise<Step> {
    const { retryBaseMs } = this.config;
    const waitMs = Math.min(retryBaseMs * 2, LOOK_UP_POLL_MS);
    const patienceMs = progress.lookUps * LOOK_UP_GAP_MS + retryBaseMs * LOOK_UP_PATIENCE;
    if (progress.lookUps === 0 || progress.steps * waitMs > patienceMs) return { more: false };
    const left = await this.database.query(LOOK_UPS_LEFT, [
      laneOfConnection(connectionId),
      new Date(Date.now() + patienceMs),
    ]);
    return left.length > 0 ? { more: true, waitMs } : { more: false };
  }

  async secondLook(run: Reconciliation): Promise<Step> {
    const { pairs, cursor } = await this.pairs.doubted(run);
    const found = pairs.flatMap((pair) => compare(pair, run) ?? []);
    return {
      writes: await this.findings.report(run, found),
      progress: {
        cursor,
        discrepancies: run.progress.discrepancies + found.length,
        feesNotBooked: run.progress.feesNotBooked + pairs.filter(lacksFee).length,
      },
      more: cursor !== undefined,
    };
  }
}

function needsMoreRecords(pair: Pair, run: Reconciliation): boolean {
  return compare(pair, run) !== undefined || lacksOwnRecord(pair);
}

/** The parts of a window that were not listed, or were so new that a list could still lag behind. */
function unread([from, to]: Window, run: Reconciliation): Window[] {
  const [listedFrom, listedTo] = firstWindow(run);
  const now = run.createdAt.getTime();
  const trustedTo = to > now ? Math.min(listedTo, now - 2 * CLOCK_MARGIN_MS) : listedTo;
  const parts: Window[] = [
    [from, Math.min(to, listedFrom)],
    [Math.max(from, trustedTo), to],
  ];
  return parts.filter(([start, end]) => start < end);
}

/** Joins windows that overlap or lie close, so that there are never many. */
function merged(windows: Window[]): Window[] {
  const joined: Window[] = [];
  for (const [from, to] of windows.toSorted(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && from <= last[1] + 2 * CLOCK_MARGIN_MS) last[1] = Math.max(last[1], to);
    else joined.push([from, to]);
  }
  return joined;
}
