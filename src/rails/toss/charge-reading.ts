// What a Toss payment means for the charge that confirmed it.

import { isId } from '../../platform/ids.js';
import type { Failure } from '../failure.js';
import type { Repeatable, Sighting, Undoing } from '../observation.js';
import type { Transfer } from '../rail.js';
import { confirmFailure } from './errors.js';
import { wasPaid, type Payment } from './payment-reading.js';
import type { Dated } from './settlements.js';

export function chargeShown(payment: Payment, transfer: Transfer): Dated<Sighting | Repeatable> {
  const { paymentKey: providerId, status, total: money, details, virtualAccount } = payment;
  const shown = { providerId, money, details, at: payment.approvedAt };
  if (wasPaid(payment) && transfer.reversed) {
    // It has been taken off once, so a cancel that follows must not take it off again.
    const discrepancy = `Its deposit was withdrawn, and Toss now shows it ${status}. If the buyer has deposited again, add an adjustment.`;
    return { kind: 'completed', ...shown, discrepancy };
  }
  if (wasPaid(payment)) {
    return { kind: 'completed', ...shown, providerRefunds: refundsMadeAtToss(payment) };
  }
  if (transfer.completed && virtualAccount) {
    const reason = "The bank withdrew the buyer's deposit.";
    const withdrawal = { providerId: `${providerId}:deposit`, amount: money.amount, reason };
    return { kind: 'completed', ...shown, reversals: [withdrawal] };
  }

  const failure = failureOf(payment);
  // Nothing moved, so its amount is left out: a wrong one is no matter for an operator.
  if (failure) return { kind: 'declined', providerId, details, failure };
  if (status === 'CANCELED') return { kind: 'abandoned', providerId, details };
  if (status !== 'WAITING_FOR_DEPOSIT') return { kind: 'repeatable' };

  // Toss can go on showing an account as waiting after its due date.
  if (virtualAccount?.expired || Date.now() > (virtualAccount?.dueAt?.getTime() ?? Infinity)) {
    const detail = 'Nothing was deposited by the due date of the virtual account.';
    return { kind: 'declining', ...shown, failure: { code: 'expired', detail } };
  }
  const nextAction = {
    type: 'virtual_account',
    bank_code: virtualAccount?.bankCode,
    account_number: virtualAccount?.accountNumber,
    customer_name: virtualAccount?.customerName,
    due_at: virtualAccount?.dueAt?.toISOString(),
  } as const;
  return { kind: 'pending', ...shown, nextAction };
}

/** Why a payment can never be approved, if that is so. */
export function failureOf({ status, failure: { code, message } }: Payment): Failure | undefined {
  if (status === 'EXPIRED') {
    return { code: 'expired', detail: message ?? 'It expired at Toss.', providerCode: code };
  }
  if (status !== 'ABORTED') return undefined;
  const detail = message ?? 'Toss declined it.';
  return { code: confirmFailure(code) ?? 'declined', detail, providerCode: code };
}

function refundsMadeAtToss({ cancels }: Payment): Undoing[] {
  return cancels
    .filter(({ operationId }) => !isId(operationId, 'ref'))
    .filter(({ status, money }) => status === 'DONE' && money.amount > 0n)
    .map(({ transactionKey, money, reason = 'Canceled at Toss.' }) => ({
      providerId: transactionKey,
      amount: money.amount,
      reason,
    }));
}
