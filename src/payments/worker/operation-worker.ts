import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Connections } from '../../connections/connections.js';
import type { Consumer, Job } from '../../outbox/job.js';
import { finish, postpone, underLease } from '../../outbox/outbox-writes.js';
import { Runner } from '../../outbox/runner.js';
import { Committer } from '../../platform/database/committer.js';
import { Violation } from '../../platform/database/errors.js';
import { noAnswer } from '../../rails/provider-call.js';
import type { Purpose } from '../../rails/rail.js';
import { expire, nextStep, takeTurn } from '../machine/next-step.js';
import type { Operation } from '../operation.entity.js';
import { OperationStore, type Loaded } from '../store/operation-store.js';
import { TOPIC } from '../store/operation-writes.js';
import { Recorder } from '../store/recorder.js';
import { AttemptStarter } from './attempt-starter.js';
import { Observer, settle } from './observer.js';

/** Until a connection has been opened and its own limit is known. */
const COLD_LANE_LIMIT = 1;
const TURN_WAIT_MS = 200;

/** Takes an operation one step further. The state machine decides; this carries it out. */
@Injectable()
export class OperationWorker implements Consumer, OnModuleInit {
  readonly topic = TOPIC;

  constructor(
    private readonly committer: Committer,
    private readonly connections: Connections,
    private readonly observer: Observer,
    private readonly recorder: Recorder,
    private readonly runner: Runner,
    private readonly starter: AttemptStarter,
    private readonly store: OperationStore,
  ) {}

  onModuleInit(): void {
    this.runner.register(this);
  }

  laneLimit(connectionId: string): number {
    return this.connections.recall(connectionId)?.rail.profile.concurrency ?? COLD_LANE_LIMIT;
  }

  async paymentOf(job: Job): Promise<string> {
    return this.store.paymentIdOf(job);
  }

  async handle(job: Job): Promise<void> {
    await this.step(job, (await this.asAccepted(job)) ?? (await this.store.load(job)));
  }

  /**
   * The state of an operation that this process has just accepted. If it or its connection has changed
   * since, its attempt is stale and is not sent. A pause is read afresh, as it may have ended.
   */
  private async asAccepted({ known }: Job): Promise<Loaded | undefined> {
    const operation = known as Operation | undefined;
    const connection = operation && (await this.connections.get(operation.connectionId, 0));
    return connection && !connection.paused ? { operation, attempts: [], connection } : undefined;
  }

  private async step(job: Job, state: Loaded): Promise<unknown> {
    const context = this.store.contextOf(state);
    const step = nextStep(state, context);
    switch (step.kind) {
      case 'attempt':
        return this.attempt(job, state, step.purpose);
      case 'look_up':
        return this.observer.record(job, state, await this.store.lookUp(state), 'look_up');
      case 'take_turn':
        return this.takeTurn(job, state);
      case 'expire': {
        const decision = expire(state, context);
        const cause = { entries: [], evidence: { deadline: state.operation.deadline } };
        return this.committer.commit([
          ...this.recorder.decision(decision, cause),
          settle(job, decision),
        ]);
      }
      case 'wait':
        return this.committer.commit([postpone(job, step.ms)]);
      case 'rest':
        return this.committer.commit([finish(job)]);
    }
  }

  /** The attempt is committed first. If that commit fails or is unclear, this throws and nothing is sent. */
  private async attempt(job: Job, state: Loaded, purpose: Purpose): Promise<unknown> {
    const transfer = await this.store.transferOf(state);
    const start = await this.starter.start(job, state, transfer, purpose);
    if (start.kind === 'refused') return this.observer.record(job, state, start, 'prepare');

    const { started, attempt } = start;
    if (purpose === 'presumed') return this.step(job, started);
    const { providerId } = started.operation;
    const answer = await state.connection.rail
      .send({ ...transfer, providerId, attempts: started.attempts }, attempt)
      .catch(noAnswer);
    return this.observer.recordAnswer(job, started, answer, attempt);
  }

  private async takeTurn(job: Job, state: Loaded): Promise<unknown> {
    const decision = takeTurn(state, this.store.contextOf(state));
    try {
      const writes = this.recorder.decision(decision, { entries: [], evidence: {} });
      await this.committer.commit([...writes, underLease(job)]);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      // Another refund has the turn. The longer that lasts, the less often this one asks.
      const waitedMs = Date.now() - state.operation.createdAt.getTime();
      return this.committer.commit([postpone(job, TURN_WAIT_MS + (Math.random() * waitedMs) / 10)]);
    }
    return this.step(job, { ...state, operation: decision.operation });
  }
}
