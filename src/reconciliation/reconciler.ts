import { Injectable, type OnModuleInit } from '@nestjs/common';
import { closeCase, openCase } from '../cases/case-writes.js';
import { Connections } from '../connections/connections.js';
import type { Consumer, Job } from '../outbox/job.js';
import { finish, postpone } from '../outbox/outbox-writes.js';
import { Runner } from '../outbox/runner.js';
import { nextWaitMs } from '../platform/backoff.js';
import { Config } from '../platform/config.js';
import { Committer } from '../platform/database/committer.js';
import { Database } from '../platform/database/database.js';
import type { Change } from '../platform/database/write.js';
import { Findings } from './findings.js';
import { Reconciliation, STAGES, type Stage } from './reconciliation.entity.js';
import { keysOf } from './records.js';
import { TOPIC, updateRun } from './run-writes.js';
import { Comparer } from './stages/comparer.js';
import { listPage } from './stages/listing.js';
import { Matcher } from './stages/matcher.js';
import { ReserveCheck } from './stages/reserve-check.js';
import { BATCH, RailFailed, type Step, type TakeStep } from './stages/step.js';

/** Tries at one call: about seven seconds for someone who waits, and half an hour for a daily run. */
const TRIES = { asked: 4, daily: 12 };

const tidy = (table: string) => `
  DELETE FROM ${table} WHERE key = ANY (ARRAY(
    SELECT key FROM ${table} WHERE key > $1 AND key < $2 ORDER BY key LIMIT ${5 * BATCH}))
  RETURNING true`;

const FAILED_WITHIN = `
  SELECT r.id FROM cases c JOIN reconciliations r ON r.id = c.subject
  WHERE c.closed_at IS NULL AND c.kind = 'dead_letter' AND c.connection_id = $1
    AND r.status = 'failed' AND r.source = $2 AND r.period_from >= $3 AND r.period_to <= $4`;

/**
 * Carries out runs, one step for each turn of their job. A step commits with the run's progress and
 * the job's lease, so after a crash the run goes on where it was, and no step counts twice.
 */
@Injectable()
export class Reconciler implements Consumer, OnModuleInit {
  readonly topic = TOPIC;
  private readonly stages: Record<Stage, TakeStep>;

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly runner: Runner,
    comparer: Comparer,
    findings: Findings,
    matcher: Matcher,
    reserve: ReserveCheck,
  ) {
    this.stages = {
      listing: listPage,
      matching: (run) =>
        run.source === 'rail' ? matcher.matchAndInquire(run) : matcher.matchAndReport(run),
      comparing: (run) => comparer.firstLook(run),
      inquiring: (run) => comparer.inquire(run),
      awaiting_look_ups: (run) => comparer.awaitLookUps(run),
      listing_again: listPage,
      matching_again: (run) => matcher.matchAndReport(run),
      confirming: (run) => comparer.secondLook(run),
      checking_reserve: (run, connection) => reserve.check(run, connection),
      closing_cases: (run) => findings.clear(run),
      tidying: (run) => this.tidy(run),
    };
  }

  onModuleInit(): void {
    this.runner.register(this);
  }

  laneLimit(): number {
    return 1;
  }

  async handle(job: Job): Promise<void> {
    const run = await this.database.manager.findOneByOrFail(Reconciliation, { id: job.id });
    const connection = await this.connections.get(run.connectionId);
    const change = await this.stages[run.progress.stage](run, connection).then(
      (step) => this.advance(job, run, step),
      (error: unknown) => {
        if (error instanceof RailFailed) return this.setBack(job, run, error.message);
        throw error;
      },
    );
    // A transaction of its own, so that no payment waits in a batch behind a thousand records.
    await this.committer.commitAfter(() => Promise.resolve(change));
  }

  private async advance(job: Job, run: Reconciliation, step: Step): Promise<Change> {
    const { writes = [], more, waitMs = 0 } = step;
    const steps = run.progress.steps + 1;
    const progress = { ...run.progress, ...step.progress, steps, setbacks: undefined };
    if (more) return [...writes, updateRun.of({ ...run, progress }), postpone(job, waitMs)];

    const stages: readonly Stage[] = STAGES[run.source];
    const stage = stages[stages.indexOf(progress.stage) + 1];
    if (!stage) return [...writes, finish(job)];
    const next = { ...run, progress: { ...progress, stage, steps: 0, cursor: undefined } };
    const state = stage === 'tidying' ? await this.end(next, null) : [updateRun.of(next)];
    return [...writes, ...state, postpone(job, 0)];
  }

  private async setBack(job: Job, run: Reconciliation, cause: string): Promise<Change> {
    const { setbacks } = run.progress;
    const count = (setbacks?.count ?? 0) + 1;
    if (count >= (run.daily ? TRIES.daily : TRIES.asked)) {
      const progress = { ...run.progress, stage: 'tidying', reserve: undefined } as const;
      return [...(await this.end({ ...run, progress }, cause)), postpone(job, 0)];
    }
    const limits = { baseMs: this.config.retryBaseMs, capMs: Infinity };
    const waitMs = nextWaitMs(setbacks?.waitMs, limits, Math.random);
    const progress = { ...run.progress, setbacks: { count, waitMs } };
    return [updateRun.of({ ...run, progress }), postpone(job, waitMs)];
  }

  /** A failed run has a case until a later run covers its period, and takes the case over or ends it. */
  private async end(run: Reconciliation, error: string | null): Promise<Change> {
    const { id, merchantId, connectionId, source, periodFrom, periodTo } = run;
    const status = error === null ? 'completed' : 'failed';
    const earlier = await this.database.query<{ id: string }>(FAILED_WITHIN, [
      connectionId,
      source,
      periodFrom,
      periodTo,
    ]);
    const key = { kind: 'dead_letter', merchantId } as const;
    const period = `${periodFrom.toISOString()} to ${periodTo.toISOString()}`;
    const summary = `The reconciliation of ${period} failed. ${error} Run it again when the rail answers.`;
    return [
      updateRun.of({ ...run, status, error, endedAt: new Date() }),
      ...earlier.map((each) =>
        closeCase({ ...key, subject: each.id }, `${id} covers its period, and has ${status}.`),
      ),
      ...(error === null ? [] : [openCase({ ...key, subject: id, connectionId, summary })]),
    ];
  }

  private async tidy({ id }: Reconciliation): Promise<Step> {
    const records = await this.database.query(tidy('reconciliation_records'), keysOf(id));
    const doubts = await this.database.query(tidy('reconciliation_doubts'), keysOf(id));
    return { more: records.length + doubts.length > 0 };
  }
}
