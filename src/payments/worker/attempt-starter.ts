import { Injectable } from '@nestjs/common';
import {
  lockSigner,
  markSequenceUsed,
  reservedBySigner,
  underRevision,
} from '../../connections/connection-writes.js';
import type { Job } from '../../outbox/job.js';
import { underLease } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { Stale, Violation } from '../../platform/database/errors.js';
import type { Change } from '../../platform/database/write.js';
import { newId } from '../../platform/ids.js';
import type { Refused } from '../../rails/observation.js';
import type { Attempt, Prepared, Purpose, Transfer, Unsigned } from '../../rails/rail.js';
import { begin } from '../machine/next-step.js';
import { OperationStore, type Loaded } from '../store/operation-store.js';
import { Recorder } from '../store/recorder.js';
import { attemptCause } from './narration.js';

interface Started {
  kind: 'started';
  started: Loaded;
  attempt: Attempt;
}

const ALREADY_USED: Refused = {
  kind: 'refused',
  retryable: false,
  failure: { code: 'already_used', detail: "Another payment already uses this provider's object." },
};

/** Prepares an attempt and commits it. Whatever it returns as started may be sent. */
@Injectable()
export class AttemptStarter {
  constructor(
    private readonly committer: Committer,
    private readonly recorder: Recorder,
    private readonly store: OperationStore,
  ) {}

  async start(
    job: Job,
    state: Loaded,
    transfer: Transfer,
    purpose: Purpose,
  ): Promise<Started | Refused> {
    const prepared = await state.connection.rail.prepare(transfer, purpose);
    if (prepared.kind === 'refused') return prepared;
    try {
      if (prepared.kind === 'unsigned') return await this.sign(job, state, purpose, prepared);
      const { result, change } = this.draft(job, state, purpose, prepared);
      await this.committer.commit(change);
      return result;
    } catch (error) {
      if (error instanceof Violation && error.constraint === 'operation_provider_id')
        return ALREADY_USED;
      throw error;
    }
  }

  private async sign(
    job: Job,
    state: Loaded,
    purpose: Purpose,
    unsigned: Unsigned,
  ): Promise<Started | Refused> {
    const connectionId = state.connection.id;
    let outcome: Started | Refused | undefined;
    await this.committer.commitAfter(async (manager) => {
      const next = await lockSigner(manager, state.connection);
      const unspent = { from: unsigned.unspentFrom ?? next, next };
      const reserved = await reservedBySigner(manager, state.connection, unspent);
      const signed = await unsigned.sign(next, reserved);
      if (signed.kind === 'refused') {
        outcome = signed;
        return [];
      }
      const { sequence } = signed.plan;
      if (sequence === undefined) throw new Error('A signed attempt must name its sequence.');
      const { result, change } = this.draft(job, state, purpose, signed);
      outcome = result;
      return [...change, markSequenceUsed.of({ connectionId, sequence })];
    }, `signer ${connectionId}`);
    if (!outcome) throw new Error('Signing ended with no outcome.');
    return outcome;
  }

  private draft(
    job: Job,
    state: Loaded,
    purpose: Purpose,
    prepared: Prepared,
  ): { result: Started; change: Change } {
    const context = this.store.contextOf(state);
    const attempt: Attempt = {
      id: newId('att'),
      number: state.attempts.length + 1,
      purpose,
      startedAt: new Date(context.now),
      plan: prepared.plan,
      transactionHash: prepared.transactionHash ?? null,
      signedBytes: prepared.signedBytes ?? null,
      voidedAt: null,
    };
    const decision = begin(state, attempt, prepared.providerId, context);
    if (!decision) throw new Stale('The attempt is no longer allowed.');
    const { operation, attempts } = decision;
    return {
      result: { kind: 'started', started: { ...state, operation, attempts }, attempt },
      change: [
        ...this.recorder.decision(decision, attemptCause(attempt)),
        underLease(job),
        underRevision(state.connection),
      ],
    };
  }
}
