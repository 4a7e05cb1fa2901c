import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { dayIn, endOfDay } from '../platform/calendar.js';
import { Config } from '../platform/config.js';
import { Committer } from '../platform/database/committer.js';
import { Database } from '../platform/database/database.js';
import { Violation } from '../platform/database/errors.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { newRun, start } from './run-writes.js';

/** A day is reconciled this long after its end, when the provider's list has caught up. */
const GRACE_MS = 3_600_000;
/** First retry waits between two searches for days that are due: half a minute by default. */
const SEARCH_EVERY = 30;

// Each run starts where the last one ended, so neither an outage nor a new time zone leaves a gap.
const IDLE = `
  SELECT c.id, c.merchant_id, c.timezone, coalesce(last.period_to, c.created_at) AS since
  FROM connections c LEFT JOIN LATERAL (
    SELECT period_to, status FROM reconciliations
    WHERE connection_id = c.id AND daily ORDER BY period_from DESC LIMIT 1
  ) last ON true
  WHERE last.status IS NULL OR last.status <> 'running' AND last.period_to < now() - interval '23 hours'`;

interface Idle {
  id: string;
  merchantId: string;
  timezone: string;
  since: Date;
}

/** Reconciles each day of each connection, once however many workers there are. */
@Injectable()
export class DailyRuns implements OnApplicationBootstrap {
  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  onApplicationBootstrap(): void {
    const { roles, reconcileDaily, retryBaseMs } = this.config;
    if (!roles.includes('worker') || !reconcileDaily) return;
    this.lifecycle.repeat('daily reconciliation', retryBaseMs * SEARCH_EVERY, () =>
      this.startDue(),
    );
  }

  private async startDue(): Promise<void> {
    const readers = new Map<string, (time: Date) => string>();
    const closedBy = new Date(Date.now() - GRACE_MS);
    for (const connection of await this.database.query<Idle>(IDLE)) {
      const { timezone, since } = connection;
      const dayOf = readers.get(timezone) ?? dayIn(timezone);
      readers.set(timezone, dayOf);
      if (dayOf(since) >= dayOf(closedBy)) continue;

      const run = newRun(connection, 'rail', { from: since, to: endOfDay(dayOf(since), timezone) });
      await this.committer.commit(start({ ...run, daily: true })).catch((error: unknown) => {
        // Another worker has started it.
        if (!(error instanceof Violation)) throw error;
      });
      if (this.lifecycle.stopping.aborted) return;
    }
  }
}
