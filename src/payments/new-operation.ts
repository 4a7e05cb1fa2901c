import type { OpenConnection } from '../connections/connections.js';
import { newId, timeOf } from '../platform/ids.js';
import type { Order } from '../rails/rail.js';
import type { Operation } from './operation.entity.js';

/** An operation as it is accepted, before anything has been sent. */
export function newOperation(
  connection: OpenConnection,
  order: Order,
  particulars: Partial<Operation>,
): Operation {
  const id = newId(order.kind === 'refund' ? 'ref' : 'pay');
  const createdAt = timeOf(id);
  const { livemode, defaultDeadlineMs } = connection.rail.profile;
  return {
    id,
    merchantId: connection.merchantId,
    connectionId: connection.id,
    connectionName: connection.name,
    paymentId: particulars.paymentId ?? id,
    kind: order.kind,
    origin: particulars.origin ?? 'merchant',
    status: particulars.status ?? 'accepted',
    version: 1,
    livemode,
    amount: order.amount,
    currency: order.currency,
    settledAmount: null,
    refundedAmount: 0n,
    reservedAmount: 0n,
    reversedAmount: 0n,
    feeAmount: null,
    feeCurrency: null,
    idempotencyKey: particulars.idempotencyKey ?? null,
    reference: order.reference,
    customer: particulars.customer ?? null,
    reason: particulars.reason ?? null,
    instrument: order.instrument,
    metadata: particulars.metadata ?? null,
    providerId: null,
    details: null,
    nextAction: null,
    failure: null,
    reversals: null,
    progress: {},
    refundTurn: false,
    deadline: particulars.deadline ?? new Date(createdAt.getTime() + defaultDeadlineMs),
    cancelRequestedAt: null,
    createdAt,
    updatedAt: createdAt,
    endedAt: null,
  };
}
