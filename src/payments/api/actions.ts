import { Injectable } from '@nestjs/common';
import type { Outcome } from '../../idempotency/idempotent-route.js';
import { wake } from '../../outbox/outbox-writes.js';
import { Database } from '../../platform/database/database.js';
import type { Change } from '../../platform/database/write.js';
import type { Call, Caller } from '../../platform/http/caller.js';
import type { ProblemCode } from '../../platform/http/problem-codes.js';
import { Problem } from '../../platform/http/problem.js';
import { manualEntry, type Entry } from '../../timeline/timeline.js';
import {
  approve,
  cancel,
  reject,
  resolve,
  type Denial,
  type Resolution,
} from '../machine/commands.js';
import type { Decision } from '../machine/decision.js';
import { viewFor } from '../operation-view.js';
import { Operation } from '../operation.entity.js';
import { OperationStore } from '../store/operation-store.js';
import { workOn } from '../store/operation-writes.js';
import { Recorder, timelineRow } from '../store/recorder.js';
import { Witness } from '../store/witness.js';
import { observationEntry } from '../worker/narration.js';

const COMMANDS = {
  cancel: { decide: cancel, did: 'canceled it', refusal: 'not_cancelable' },
  approve: { decide: approve, did: 'approved it', refusal: 'not_held' },
  reject: { decide: reject, did: 'rejected it', refusal: 'not_held' },
} as const;

/** 200 look-ups a second, each due after the payments that arrive meanwhile. */
const RECHECK_GAP_MS = 5;
const MAX_RECHECKS = 20_000;

/** What merchants and operators do to an operation. It takes the same path as a worker's change. */
@Injectable()
export class Actions {
  constructor(
    private readonly database: Database,
    private readonly recorder: Recorder,
    private readonly store: OperationStore,
    private readonly witness: Witness,
  ) {}

  /** An operator gives a `reason`, and a merchant none. */
  async command(
    call: Call,
    id: string,
    action: keyof typeof COMMANDS,
    reason?: string,
  ): Promise<Outcome> {
    const { decide, did, refusal } = COMMANDS[action];
    const state = await this.store.loadFor(call.caller, id);
    const decision = granted(decide(state, this.store.contextOf(state)), refusal);
    const entry: Entry =
      reason === undefined
        ? { kind: 'acceptance', summary: "Accepted the merchant's request to cancel it." }
        : manualEntry(call.caller, { action, did, reason });
    return this.outcome(call, decision, [entry], action);
  }

  async resolve(call: Call, id: string, resolution: Resolution, reason: string): Promise<Outcome> {
    const state = await this.store.loadFor(call.caller, id);
    const { status } = state.operation;
    if (status !== 'unknown')
      throw Problem.conflict('not_resolvable', `It is ${status}, not unknown.`);

    const latest = await this.store.lookUp(state);
    const looked = observationEntry(state, latest, 'look_up');
    const result = resolve(state, resolution, latest, this.store.contextOf(state));
    // The next try may find the rail silent, and must still be refused.
    if ('denied' in result) await this.witness.keep(state.operation, latest, looked);
    const decision = granted(result, 'not_resolvable');
    const did = `resolved it as ${resolution.outcome}`;
    const entries = [looked, manualEntry(call.caller, { action: 'resolve', did, reason })];
    return { ...this.outcome(call, decision, entries, 'resolve'), explain: explainResolution };
  }

  /** Asks for a look-up. It leaves the version alone, so that an answer on its way still counts. */
  async recheck(call: Call, id: string, reason: string): Promise<Outcome> {
    const { operation } = await this.store.loadFor(call.caller, id);
    const writes = recheckWrites(call, operation, reason, 0);
    return { ...answerWith(call.caller, operation), writes };
  }

  /** Rechecks a connection's unknown operations, oldest first. */
  async recheckUnknown(
    call: Call,
    { id: connectionId, merchantId }: { id: string; merchantId: string },
    reason: string,
  ): Promise<{ count: number; writes: Change }> {
    const unknown = await this.database.manager.find(Operation, {
      select: { id: true, merchantId: true, connectionId: true, paymentId: true },
      where: { merchantId, connectionId, status: 'unknown' },
      order: { id: 'ASC' },
      take: MAX_RECHECKS,
    });
    const writes = unknown.flatMap((each, place) =>
      recheckWrites(call, each, reason, place * RECHECK_GAP_MS),
    );
    return { count: unknown.length, writes };
  }

  private outcome(
    { caller, requestId }: Call,
    decision: Decision,
    entries: Entry[],
    action: string,
  ): Outcome {
    const { operation } = decision;
    const cause = { entries, requestId, evidence: { action, by: caller.id } };
    return {
      ...answerWith(caller, operation),
      writes: [...this.recorder.decision(decision, cause), wake(workOn(operation))],
    };
  }
}

/** A next action can hold what lets a buyer pay, such as Stripe's client secret. */
function answerWith(caller: Caller, operation: Operation): Outcome {
  return {
    resourceId: operation.id,
    body: viewFor(caller, operation),
    secret: operation.nextAction !== null,
  };
}

function recheckWrites(call: Call, operation: Operation, reason: string, delayMs: number): Change {
  const entry = manualEntry(call.caller, { action: 'recheck', did: 'asked for a look-up', reason });
  return [timelineRow(operation, [entry], call.requestId), wake(workOn(operation), delayMs)];
}

function granted(result: Decision | Denial, code: ProblemCode): Decision {
  if ('denied' in result) throw Problem.conflict(code, result.denied);
  return result;
}

function explainResolution(constraint: string): never {
  const detail =
    constraint === 'refund_cap'
      ? 'With that settled_amount, the refunds would exceed their charge.'
      : 'That provider_id already backs another operation.';
  throw Problem.conflict('not_resolvable', detail);
}
