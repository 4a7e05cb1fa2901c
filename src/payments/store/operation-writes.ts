import { WriteKind } from '../../platform/database/write.js';
import { laneOf, type Work } from '../../outbox/job.js';
import type { Attempt } from '../../rails/rail.js';
import type { Operation } from '../operation.entity.js';

export const TOPIC = 'operation';

export function laneOfConnection(connectionId: string): string {
  return laneOf(TOPIC, connectionId);
}

/** Every operation that is not final has exactly this one outbox row. */
export function workOn({
  id,
  merchantId,
  connectionId,
}: Pick<Operation, 'id' | 'merchantId' | 'connectionId'>): Work {
  return { id, merchantId, lane: laneOfConnection(connectionId) };
}

export const insertOperation = WriteKind.insert<Operation>('operations', {
  id: 'text',
  merchantId: 'text',
  connectionId: 'text',
  connectionName: 'text',
  paymentId: 'text',
  kind: 'text',
  origin: 'text',
  status: 'text',
  version: 'int',
  livemode: 'boolean',
  amount: 'numeric',
  currency: 'text',
  settledAmount: 'numeric',
  idempotencyKey: 'text',
  reference: 'text',
  customer: 'text',
  reason: 'text',
  instrument: 'json',
  metadata: 'json',
  providerId: 'text',
  deadline: 'timestamptz',
  createdAt: 'timestamptz',
  updatedAt: 'timestamptz',
  endedAt: 'timestamptz',
});

/** Applies only to the version that the decision was made on. */
export const updateOperation = new WriteKind<Operation & { decidedOn: number }>({
  name: 'update_operation',
  role: 'required',
  columns: {
    id: 'text',
    merchantId: 'text',
    decidedOn: 'int',
    version: 'int',
    status: 'text',
    settledAmount: 'numeric',
    reversedAmount: 'numeric',
    feeAmount: 'numeric',
    feeCurrency: 'text',
    providerId: 'text',
    details: 'jsonb',
    nextAction: 'jsonb',
    failure: 'jsonb',
    reversals: 'jsonb',
    progress: 'jsonb',
    refundTurn: 'boolean',
    cancelRequestedAt: 'timestamptz',
    updatedAt: 'timestamptz',
    endedAt: 'timestamptz',
  },
  sql: (rows) => `
    UPDATE operations o SET
      version = r.version, status = r.status, settled_amount = r.settled_amount,
      reversed_amount = r.reversed_amount, fee_amount = r.fee_amount, fee_currency = r.fee_currency,
      provider_id = r.provider_id, details = r.details, next_action = r.next_action,
      failure = r.failure, reversals = r.reversals, progress = r.progress,
      refund_turn = r.refund_turn, cancel_requested_at = r.cancel_requested_at,
      updated_at = r.updated_at, ended_at = r.ended_at
    FROM ${rows} r
    WHERE o.id = r.id AND o.merchant_id = r.merchant_id AND o.version = r.decided_on
    RETURNING true`,
});

/** Adds to a charge's refund totals. Racing refunds each take the row's lock, so none can pass the cap. */
export const adjustRefundTotals = new WriteKind<{
  id: string;
  merchantId: string;
  reserved: bigint;
  refunded: bigint;
  /** False for a refund that has already happened, and must be recorded whatever was reversed. */
  capped: boolean;
}>({
  name: 'adjust_refund_totals',
  role: 'required',
  columns: {
    id: 'text',
    merchantId: 'text',
    reserved: 'numeric',
    refunded: 'numeric',
    capped: 'boolean',
  },
  sql: (rows) => `
    UPDATE operations o SET
      reserved_amount = o.reserved_amount + r.reserved,
      refunded_amount = o.refunded_amount + r.refunded,
      version = o.version + 1, updated_at = greatest(o.updated_at, now())
    FROM ${rows} r
    WHERE o.id = r.id AND o.merchant_id = r.merchant_id
      AND NOT (r.capped AND o.reserved_amount + o.reversed_amount + r.reserved > o.settled_amount)
    RETURNING true`,
});

interface AttemptOwner {
  operationId: string;
  merchantId: string;
}

export type AttemptRow = AttemptOwner &
  Omit<Attempt, 'signedBytes'> & { sealedBytes: string | null };

export const insertAttempt = WriteKind.insert<AttemptRow>('attempts', {
  operationId: 'text',
  merchantId: 'text',
  number: 'int',
  id: 'text',
  purpose: 'text',
  startedAt: 'timestamptz',
  plan: 'jsonb',
  sealedBytes: 'text',
  transactionHash: 'text',
});

export const voidAttempt = new WriteKind<AttemptOwner & { number: number; voidedAt: Date }>({
  name: 'void_attempt',
  columns: { operationId: 'text', merchantId: 'text', number: 'int', voidedAt: 'timestamptz' },
  sql: (rows) => `
    UPDATE attempts a SET voided_at = r.voided_at FROM ${rows} r
    WHERE (a.operation_id, a.merchant_id, a.number) = (r.operation_id, r.merchant_id, r.number)`,
});
