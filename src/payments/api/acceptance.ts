import { Injectable } from '@nestjs/common';
import { In, Not } from 'typeorm';
import { Connections, type OpenConnection } from '../../connections/connections.js';
import { decimalsOf, requireCurrency } from '../../connections/limits.js';
import type { Outcome } from '../../idempotency/idempotent-route.js';
import { Database } from '../../platform/database/database.js';
import type { Call } from '../../platform/http/caller.js';
import { Problem } from '../../platform/http/problem.js';
import { toMajorUnits } from '../../platform/money.js';
import { INSTRUMENT_FIELD, type Order } from '../../rails/rail.js';
import type { Entry } from '../../timeline/timeline.js';
import { newOperation } from '../new-operation.js';
import { viewFor } from '../operation-view.js';
import { Operation, refundableAmount } from '../operation.entity.js';
import { OperationStore } from '../store/operation-store.js';
import { paidOutBefore, withinDailyTotal } from '../store/payout-totals.js';
import { Recorder } from '../store/recorder.js';
import { refuseCardNumbers } from './card-numbers.js';
import type { CreatePayment, CreateRefund } from './requests.js';

/** The rules for taking on a payment or a refund. Nothing is sent from here. */
@Injectable()
export class Acceptance {
  constructor(
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly recorder: Recorder,
    private readonly store: OperationStore,
  ) {}

  async payment(call: Call, request: CreatePayment): Promise<Outcome> {
    const connection = await this.connections.named(call.caller.id, request.connection);
    const order = checked(connection, orderOf(request));
    const { customer, metadata, deadline } = request;
    if (deadline && deadline.getTime() <= Date.now()) {
      throw Problem.invalid({ field: 'deadline', detail: 'must be in the future.' });
    }

    const { amount, currency } = order;
    const { max_amount, approval_above, daily_total } = connection.limits[currency] ?? {};
    if (max_amount !== undefined && amount > BigInt(max_amount)) {
      throw overLimit('max_amount', `The most for one payment in ${currency} is ${max_amount}.`);
    }
    const status =
      approval_above !== undefined && amount > BigInt(approval_above) ? 'held' : 'accepted';
    const { idempotencyKey } = call;
    const payment = newOperation(connection, order, {
      status,
      customer,
      metadata,
      deadline,
      idempotencyKey,
    });
    const outcome = this.outcome(call, connection, payment);
    if (order.kind === 'charge') return outcome;

    if (daily_total === undefined) {
      throw overLimit(
        'daily_total',
        `Payouts in ${currency} are off until an admin sets a daily_total.`,
      );
    }
    return this.limited(outcome, payment, BigInt(daily_total));
  }

  /** `entries` go in the timeline ahead of the acceptance. */
  async refund(
    call: Call,
    paymentId: string,
    request: CreateRefund,
    entries: Entry[] = [],
  ): Promise<Outcome> {
    const { operation: charge, connection } = await this.store.loadFor(call.caller, paymentId);
    if (charge.kind !== 'charge' || charge.status !== 'completed') {
      const detail = `Only a completed charge can be refunded. This ${charge.kind} is ${charge.status}.`;
      throw Problem.conflict('not_refundable', detail);
    }
    const order = checked(connection, {
      kind: 'refund',
      amount: BigInt(request.amount),
      currency: charge.currency,
      reference: request.reference ?? null,
      instrument: request.options ?? null,
    });
    const refund = newOperation(connection, order, {
      paymentId,
      reason: request.reason,
      origin: call.caller.role === 'merchant' ? 'merchant' : 'operator',
      idempotencyKey: call.idempotencyKey,
    });

    const left = refundableAmount(charge);
    if (order.amount > left) {
      // A repeat of a full refund is better told that it is a repeat.
      await this.refuseHeldReference(refund);
      const detail = `Only ${left} ${refund.currency} (in smallest units) can still be refunded. Refunds that are not yet final count too.`;
      throw Problem.conflict('refund_exceeds_payment', detail, {
        refundable_amount: left.toString(),
      });
    }
    return this.outcome(call, connection, refund, entries);
  }

  private limited(outcome: Outcome, payout: Operation, dailyTotal: bigint): Outcome {
    const explain = async (constraint: string) => {
      if (constraint !== 'daily_total') return outcome.explain?.(constraint);
      const left = dailyTotal - (await paidOutBefore(this.database, payout));
      if (payout.amount <= left) return;
      const detail = `Only ${left > 0n ? left : 0n} ${payout.currency} of the daily_total is left.`;
      throw overLimit('daily_total', detail);
    };
    const writes = [...(outcome.writes ?? []), withinDailyTotal(payout, dailyTotal)];
    return { ...outcome, writes, explain };
  }

  private outcome(
    call: Call,
    connection: OpenConnection,
    operation: Operation,
    earlier: Entry[] = [],
  ): Outcome {
    const { id, kind, amount, currency, status } = operation;
    const major = toMajorUnits(amount, decimalsOf(connection.rail.profile, currency) ?? 0);
    const summary = `Accepted a ${kind} of ${major} ${currency}${status === 'held' ? ', held for approval' : ''}.`;
    const evidence = { idempotency_key: call.idempotencyKey };
    const entries: Entry[] = [...earlier, { kind: 'acceptance', summary, evidence }];
    return {
      resourceId: id,
      body: viewFor(call.caller, operation),
      location: `${call.caller.role === 'merchant' ? '' : '/admin'}/${kind === 'refund' ? 'refunds' : 'payments'}/${id}`,
      writes: this.recorder.acceptance(operation, entries, call.requestId),
      explain: () => this.refuseHeldReference(operation),
    };
  }

  private async refuseHeldReference({
    merchantId,
    reference,
    kind,
    paymentId,
  }: Operation): Promise<void> {
    if (reference === null) return;
    const holder = await this.database.manager.findOneBy(Operation, {
      merchantId,
      reference,
      status: Not(In(['failed', 'canceled'])),
      ...(kind === 'refund' ? { kind, paymentId } : { kind: Not('refund') }),
    });
    if (!holder) return;
    const detail = `${holder.id}, which is ${holder.status}, holds this reference.`;
    throw Problem.conflict('duplicate_reference', detail, {
      resource_id: holder.id,
      resource_status: holder.status,
    });
  }
}

function orderOf(request: CreatePayment): Order {
  const { kind = 'charge', currency, reference = null, source, destination } = request;
  const [instrument = null, misplaced] =
    kind === 'charge' ? [source, destination] : [destination, source];
  if (misplaced) {
    const field = kind === 'charge' ? 'destination' : 'source';
    throw Problem.invalid({
      field,
      detail: `is not for a ${kind}, which takes ${INSTRUMENT_FIELD[kind]}.`,
    });
  }

  return { kind, amount: BigInt(request.amount), currency, reference, instrument };
}

/** The order as its rail will have it. */
function checked({ rail, name }: OpenConnection, order: Order): Order {
  if (!rail.profile.kinds.includes(order.kind)) {
    throw Problem.invalid({
      field: 'kind',
      detail: `cannot be ${order.kind} on the connection "${name}".`,
    });
  }
  requireCurrency({ rail, name }, order.currency);
  refuseCardNumbers(order.instrument, INSTRUMENT_FIELD[order.kind]);
  return { ...order, instrument: rail.check(order) };
}

function overLimit(limit: string, detail: string): Problem {
  return new Problem(422, 'limit_exceeded', detail, { members: { limit } });
}
