import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { closeCase, openCase } from '../../cases/case-writes.js';
import { reportFault } from '../../connections/connection-writes.js';
import type { Happening } from '../../events/event.entity.js';
import { Publisher } from '../../events/publisher.js';
import { enqueue } from '../../outbox/outbox-writes.js';
import { Relay } from '../../outbox/relay.js';
import type { Change, Write } from '../../platform/database/write.js';
import { Secrets } from '../../platform/secrets.js';
import { appendTimeline, type Entry } from '../../timeline/timeline.js';
import type { Decision } from '../machine/decision.js';
import type { Concern } from '../machine/state.js';
import { isFinal } from '../machine/statuses.js';
import { operationView } from '../operation-view.js';
import type { Operation } from '../operation.entity.js';
import { bookkeeping } from './bookkeeping.js';
import {
  insertAttempt,
  insertOperation,
  updateOperation,
  voidAttempt,
  workOn,
} from './operation-writes.js';

/** Why an operation changed. */
export interface Cause {
  /** What goes in the timeline ahead of the transitions. */
  entries: Entry[];
  /** What each transition rests on. */
  evidence: object;
  attemptId?: string;
  requestId?: string;
}

const AWAITS_APPROVAL: Concern = {
  kind: 'approval',
  summary: "It is over the connection's approval threshold. Approve or reject it.",
};

/**
 * The one way in which an operation is stored or changed, whether by a request, a worker or an
 * operator. Its timeline, ledger entries, events and cases are in the same change.
 */
@Injectable()
export class Recorder {
  constructor(
    private readonly publisher: Publisher,
    private readonly relay: Relay,
    private readonly secrets: Secrets,
  ) {}

  acceptance(operation: Operation, entries: Entry[], requestId?: string): Change {
    const work = workOn(operation);
    return [
      insertOperation.of(operation),
      timelineRow(operation, entries, requestId),
      ...(isFinal(operation.status)
        ? []
        : [enqueue(work, this.relay.firstLease([work.lane]), operation)]),
      ...this.consequences(undefined, operation),
    ];
  }

  /** The caller adds what happens to the outbox row, since only a worker holds its lease. */
  decision(decision: Decision, cause: Cause): Change {
    const { before, operation, alert, fault } = decision;
    const writes = [updateOperation.of({ decidedOn: before.version, ...operation })];
    if (operation.version === before.version) return writes;

    const transitions = decision.transitions.map(({ from, to }): Entry => {
      const { evidence, attemptId: attempt_id } = cause;
      return { kind: 'transition', summary: `${from} → ${to}`, from, to, evidence, attempt_id };
    });
    const entries = [...cause.entries, ...transitions];
    return [
      ...writes,
      ...this.attemptWrites(decision),
      ...(entries.length > 0 ? [timelineRow(operation, entries, cause.requestId)] : []),
      ...this.consequences(before, operation),
      ...(alert ? [caseFor(operation, alert)] : []),
      ...(fault ? reportFault(operation, fault) : []),
    ];
  }

  private attemptWrites({ operation, started, voided }: Decision): Write[] {
    const owner = { operationId: operation.id, merchantId: operation.merchantId };
    const writes = voided.map(({ number }) =>
      voidAttempt.of({ ...owner, number, voidedAt: operation.updatedAt }),
    );
    if (started) {
      const { signedBytes, ...attempt } = started;
      const sealedBytes = signedBytes === null ? null : this.secrets.seal(signedBytes, attempt.id);
      writes.push(insertAttempt.of({ sealedBytes, ...owner, ...attempt }));
    }
    return writes;
  }

  private consequences(before: Operation | undefined, after: Operation): Write[] {
    const { id, merchantId, paymentId, kind, updatedAt } = after;
    const events = happenings(before, after).flatMap((happening) => {
      const type = `${kind === 'refund' ? kind : 'payment'}.${happening}` as const;
      const about = { merchantId, paymentId, operationId: id, type };
      return this.publisher.publish(about, operationView(after), updatedAt);
    });
    return [...bookkeeping(before, after), ...events, ...caseWrites(before, after)];
  }
}

/** A timeline row alone, for something that is worth telling but changes nothing. */
export function timelineRow(operation: Operation, entries: Entry[], requestId?: string): Write {
  const { id, merchantId, paymentId } = operation;
  return appendTimeline.of({
    merchantId,
    paymentId,
    operationId: id,
    requestId: requestId ?? null,
    at: new Date(),
    entries,
  });
}

export function caseFor(
  { id, merchantId, connectionId, paymentId }: Operation,
  concern: Concern,
): Write {
  return openCase({ ...concern, subject: id, merchantId, connectionId, paymentId });
}

/** Only the status that is reached is announced, not those passed on the way. */
function happenings(before: Operation | undefined, after: Operation): Happening[] {
  const { status, nextAction } = after;
  const list: Happening[] = [];
  if (status !== before?.status) {
    if (before?.status === 'confirmed' && !isFinal(status)) list.push('unconfirmed');
    if (status !== 'accepted' && status !== 'processing') list.push(status);
  }
  if (nextAction && !isDeepStrictEqual(nextAction, before?.nextAction))
    list.push('action_required');
  if (before && after.reversedAmount > before.reversedAmount) list.push('reversed');
  return list;
}

/** An operation's case is open for exactly as long as its cause lasts. */
function caseWrites(before: Operation | undefined, after: Operation): Write[] {
  const was = before && concernOf(before);
  const is = concernOf(after);
  if (was?.kind === is?.kind) return [];
  const key = { subject: after.id, merchantId: after.merchantId };
  return [
    ...(was
      ? [closeCase({ ...key, kind: was.kind }, `The ${after.kind} is now ${after.status}.`)]
      : []),
    ...(is ? [caseFor(after, is)] : []),
  ];
}

export function concernOf({ status, progress }: Operation): Concern | undefined {
  return status === 'held' ? AWAITS_APPROVAL : progress.concern;
}
