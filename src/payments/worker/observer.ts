import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Counter } from 'prom-client';
import { clearFault } from '../../connections/connection-writes.js';
import type { Job } from '../../outbox/job.js';
import { finish, postpone } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { isUnavailable, Stale, Violation } from '../../platform/database/errors.js';
import type { Change, Write } from '../../platform/database/write.js';
import { Metrics } from '../../platform/metrics.js';
import type { Observation } from '../../rails/observation.js';
import type { Attempt } from '../../rails/rail.js';

import type { Decision } from '../machine/decision.js';
import { observe, showsHealth, type Source } from '../machine/state-machine.js';

import { OperationStore, type Loaded } from '../store/operation-store.js';
import { Recorder } from '../store/recorder.js';
import { Witness } from '../store/witness.js';
import { observationCause, observationEntry } from './narration.js';
import { ProviderRefunds } from './provider-refunds.js';

const PROVIDER_ID_TAKEN: Observation = {
  kind: 'unknowable',
  exists: true,
  reason: 'The rail names an object that already backs another operation.',
};

/** How often a healthy connection's sends go to the trouble of closing its fault, if it has one. */
const HEALTH_NOTE_MS = 5_000;

const OUTAGE_PATIENCE_MS = 60_000;
const OUTAGE_PAUSE_MS = 500;

export function settle(job: Job, { waitMs }: Decision): Write {
  return waitMs === null ? finish(job) : postpone(job, waitMs);
}

/** Records what a rail has shown, and settles the job with it. */
@Injectable()
export class Observer {
  private readonly recentlyHealthy = new LRUCache<string, true>({
    max: 50_000,
    ttl: HEALTH_NOTE_MS,
  });
  private readonly observations: Counter;

  constructor(
    private readonly committer: Committer,
    private readonly providerRefunds: ProviderRefunds,
    private readonly recorder: Recorder,
    private readonly store: OperationStore,
    private readonly witness: Witness,
    metrics: Metrics,
  ) {
    this.observations = new Counter({
      name: 'payonce_rail_observations_total',
      help: 'What calls to rails have shown.',
      labelNames: ['rail', 'result'],
      registers: [metrics],
    });
  }

  /**
   * A look-up can be made again, but an attempt's answer comes once, so it is kept through a short
   * outage of the database. If an earlier try did commit, the version makes the next one stale.
   */
  async recordAnswer(
    job: Job,
    state: Loaded,
    answer: Observation,
    attempt: Attempt,
  ): Promise<void> {
    const giveUpAt = Date.now() + OUTAGE_PATIENCE_MS;
    for (;;) {
      try {
        await this.record(job, state, answer, attempt);
        return;
      } catch (error) {
        if (!isUnavailable(error) || Date.now() >= giveUpAt) throw error;
        await sleep(OUTAGE_PAUSE_MS * (0.5 + Math.random()));
      }
    }
  }

  async record(job: Job, state: Loaded, observation: Observation, source: Source): Promise<void> {
    this.observations.inc({ rail: state.connection.railName, result: observation.kind });
    const decision = observe(state, observation, source, this.store.contextOf(state));
    const refunds = observation.kind === 'completed' ? (observation.providerRefunds ?? []) : [];
    if (refunds.length > 0 && state.operation.status === 'completed') {
      // Each new one changes the charge, which must then be read and looked at again.
      if (await this.providerRefunds.record(state, refunds)) throw new Stale('It has new refunds.');
    }
    // Refunds and reversals are recorded only against an operation that has already completed.
    const undone = observation.kind === 'completed' && (observation.reversals ?? []).length > 0;
    const lookAgain = (refunds.length > 0 || undone) && decision.transitions.length > 0;
    try {
      await this.committer.commit([
        ...this.recorder.decision(decision, observationCause(state, observation, source)),
        ...this.healthWrites(state, observation, source),
        lookAgain ? postpone(job, 0) : settle(job, decision),
      ]);
    } catch (error) {
      if (error instanceof Violation && error.constraint === 'operation_provider_id') {
        return this.record(job, state, PROVIDER_ID_TAKEN, source);
      }
      if (error instanceof Stale) await this.keepLate(state, observation, source);
      throw error;
    }
  }

  /** On a rail with no look-up, an attempt's answer is the only evidence that there will ever be. */
  private keepLate(state: Loaded, observation: Observation, source: Source): Promise<void> {
    const entry = observationEntry(state, observation, source);
    const noted = { ...entry, summary: `${entry.summary} This came late, and changed no status.` };
    return this.witness.keep(state.operation, observation, noted, typeof source === 'object');
  }

  private healthWrites({ operation }: Loaded, observation: Observation, source: Source): Change {
    if (!showsHealth(observation)) return [];
    const isNews = typeof source === 'object' && !this.recentlyHealthy.has(operation.connectionId);
    if (!isNews && !operation.progress.faulted) return [];
    this.recentlyHealthy.set(operation.connectionId, true);
    return [clearFault(operation)];
  }
}
