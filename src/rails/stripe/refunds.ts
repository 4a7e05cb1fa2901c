// A refund is made in one call, so only its key keeps a repeat from refunding twice. Every attempt
// has the same key and the same parameters, and none is made once the key may have lapsed.

import type Stripe from 'stripe';
import type { Observation } from '../observation.js';
import { RailError } from '../provider-call.js';
import { liveAttempts, type Transfer } from '../rail.js';
import { toStripeAmount } from './amounts.js';
import { asUndoing, ID_FIELD, operationIdOf, readRefund } from './readings.js';
import type { StripeApi } from './stripe-api.js';
import type { StripeRefundOptions } from './stripe-input.js';

/** Attempts that leave no trace before repeats stop, so that an operator's quiet period can pass. */
const REPEAT_BUDGET = 8;

export async function createRefund(
  { sdk }: StripeApi,
  transfer: Transfer,
  timeout: number,
): Promise<Observation> {
  const options: StripeRefundOptions = transfer.instrument ?? {};
  const refund = await sdk.refunds.create(
    {
      payment_intent: intentIdOf(transfer),
      amount: toStripeAmount(transfer),
      reason: options.reason,
      metadata: { [ID_FIELD]: transfer.id },
      expand: ['balance_transaction'],
    },
    { idempotencyKey: transfer.id, timeout },
  );
  if ((operationIdOf(refund) ?? transfer.id) !== transfer.id) throw notThisRefund();
  return readRefund(refund);
}

export async function lookUpRefund(api: StripeApi, transfer: Transfer): Promise<Observation> {
  const refund = await findRefund(api, transfer);
  if (!refund) return absence(transfer);

  const shown = readRefund(refund);
  if (shown.kind !== 'declined' || !transfer.completed || !shown.money) return shown;
  const { providerId, money, failure, evidence } = shown;
  const reversals = [asUndoing(refund, failure.detail)];
  return { kind: 'completed', providerId, money, reversals, evidence };
}

export async function findRefund(
  api: StripeApi,
  transfer: Transfer,
): Promise<Stripe.Refund | undefined> {
  const { id, providerId } = transfer;
  if (providerId !== null) {
    const refund = await api.call('refunds.read', (sdk) =>
      sdk.refunds.retrieve(providerId, { expand: ['balance_transaction'] }),
    );
    if (refund.id !== providerId) throw notThisRefund();
    return refund;
  }
  for await (const refund of refundsOf(api, intentIdOf(transfer))) {
    if (operationIdOf(refund) === id) return refund;
  }
  return undefined;
}

export function refundsOf(api: StripeApi, intentId: string): AsyncGenerator<Stripe.Refund> {
  return api.each('refunds.list', (sdk, paging) =>
    sdk.refunds.list({ payment_intent: intentId, expand: ['data.balance_transaction'], ...paging }),
  );
}

/** Absence from the list proves nothing: a call may be on its way, or Stripe may yet finish it. */
function absence(transfer: Transfer): Observation {
  const live = liveAttempts(transfer);
  if (live.some(({ plan }) => Date.now() >= (plan.repeatableUntil ?? 0))) {
    return { kind: 'unknowable', reason: 'Stripe lists no such refund, and its key has lapsed.' };
  }
  return live.length < REPEAT_BUDGET
    ? { kind: 'repeatable' }
    : { kind: 'unknowable', reason: 'Stripe lists no such refund, after many attempts.' };
}

/** Null only for a charge that an operator resolved as completed without naming its intent. */
function intentIdOf({ refundOf }: Transfer): string {
  if (refundOf?.providerId) return refundOf.providerId;
  throw new RailError('Its charge has no PaymentIntent.');
}

function notThisRefund(): RailError {
  return new RailError('Stripe answered, but not with this refund.');
}
