import { withoutBuyersSecret } from '../events/event.entity.js';
import type { Caller } from '../platform/http/caller.js';
import { refundableAmount, type Operation } from './operation.entity.js';

/** A payment or a refund, as the API and its webhooks show it. */
export function operationView(operation: Operation) {
  const { kind, failure, reversals } = operation;
  const isRefund = kind === 'refund';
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
    // One shape for every kind keeps this fast. JSON leaves out the fields that are undefined.
    source: kind === 'charge' ? operation.instrument : undefined,
    destination: kind === 'payout' ? operation.instrument : undefined,
    options: isRefund ? operation.instrument : undefined,
    payment_id: isRefund ? operation.paymentId : undefined,
    reason: isRefund ? operation.reason : undefined,
    origin: isRefund ? operation.origin : undefined,
    customer: isRefund ? undefined : operation.customer,
    metadata: isRefund ? undefined : (operation.metadata ?? {}),
    refunded_amount: isRefund ? undefined : operation.refundedAmount.toString(),
    refundable_amount: isRefund ? undefined : refundableAmount(operation).toString(),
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

/** The same, as operators are shown it. */
export function operatorsView(operation: Operation) {
  const { merchantId, connectionId } = operation;
  const view = withoutBuyersSecret(operationView(operation));
  return { ...view, merchant_id: merchantId, connection_id: connectionId };
}

export function viewFor({ role }: Caller, operation: Operation): object {
  return role === 'merchant' ? operationView(operation) : operatorsView(operation);
}
