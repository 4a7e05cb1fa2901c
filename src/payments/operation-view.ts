import type { Caller } from '../platform/http/caller.js';
import { INSTRUMENT_FIELD } from '../rails/rail.js';
import { refundableAmount, type Operation } from './operation.entity.js';

/** A payment or a refund, as the API and its webhooks show it. */
export function operationView(operation: Operation) {
  const { kind, failure, reversals } = operation;
  return {
    id: operation.id,
    kind,
    status: operation.status,
    version: operation.version,
    livemode: operation.livemode,
    amount: operation.amount.toString(),
    currency: operation.currency,
    reference: operation.reference,
    connection: operation.connectionName,
    [INSTRUMENT_FIELD[kind]]: operation.instrument,
    ...(kind === 'refund' ? refundFields(operation) : paymentFields(operation)),
    settled_amount: operation.settledAmount?.toString() ?? null,
    provider_id: operation.providerId,
    fee: operation.feeAmount?.toString() ?? null,
    fee_currency: operation.feeCurrency,
    details: operation.details,
    next_action: operation.nextAction,
    failure: failure && {
      code: failure.code,
      detail: failure.detail,
      provider_code: failure.providerCode ?? null,
    },
    reversals: (reversals ?? []).map(({ providerId, amount, reason, at }) => ({
      provider_id: providerId,
      amount,
      reason,
      created_at: at,
    })),
    idempotency_key: operation.idempotencyKey,
    deadline: operation.deadline.toISOString(),
    cancel_requested_at: operation.cancelRequestedAt?.toISOString() ?? null,
    created_at: operation.createdAt.toISOString(),
    updated_at: operation.updatedAt.toISOString(),
    ended_at: operation.endedAt?.toISOString() ?? null,
  };
}

/** The same, with what only operators are shown. */
export function operatorsView(operation: Operation) {
  const { merchantId, connectionId } = operation;
  return { ...operationView(operation), merchant_id: merchantId, connection_id: connectionId };
}

export function viewFor({ role }: Caller, operation: Operation): object {
  return role === 'merchant' ? operationView(operation) : operatorsView(operation);
}

function paymentFields(payment: Operation) {
  return {
    customer: payment.customer,
    metadata: payment.metadata ?? {},
    refunded_amount: payment.refundedAmount.toString(),
    refundable_amount: refundableAmount(payment).toString(),
  };
}

function refundFields({ paymentId, reason, origin }: Operation) {
  return { payment_id: paymentId, reason, origin };
}
