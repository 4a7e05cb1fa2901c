import type { Completed, Observation, Refused, Sighting } from '../observation.js';
import { liveAttempts, type Attempt, type Prepared, type Purpose, type Transfer } from '../rail.js';
import { toTossAmount } from './amounts.js';
import { freshKey, keyHasChanged, planAttempt } from './attempts.js';
import { aboutKnownPayment, cancelFailure, judge, never, notNow, unclear } from './errors.js';
import { optionsOf, sourceOf } from './inputs.js';
import { cancelReason, wasPaid, type Cancel, type Payment } from './payment-reading.js';
import type { Dated } from './settlements.js';
import type { TossApi } from './toss-api.js';

/** Toss keeps an idempotency key for 15 days. */
const KEY_IN_FORCE_MS = 14 * 86_400_000;
/** Toss may replay one error for ever. Each repeat puts off the time when an operator may resolve it. */
const MAX_ATTEMPTS_UNDER_KEY = 8;

const KEY_CHANGED =
  'The secret key has changed since it was sent, so Toss would not recognise a repeat.';
const SOME_REFUND_BOUNCED =
  "The buyer's bank did not take one of this payment's refunds, and Toss does not say which. Ask Toss, then add an adjustment.";

/**
 * Cancels all or part of a payment. Toss would apply a partial cancel any number of times, so each has
 * two guards: an idempotency key, and the balance that it expects. Both stay as they are for as long
 * as any attempt is live.
 */
export class Refunds {
  constructor(private readonly api: TossApi) {}

  async prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Refused> {
    if (purpose === 'presumed') {
      return { kind: 'prepared', plan: planAttempt(this.api, KEY_IN_FORCE_MS, {}) };
    }
    if (keyHasChanged(this.api, transfer)) return notNow({ reason: KEY_CHANGED });
    const [first] = liveAttempts(transfer, 'execute');
    if (first) {
      return {
        kind: 'prepared',
        plan: planAttempt(this.api, KEY_IN_FORCE_MS, { ...first.plan.notes }),
      };
    }

    const reply = await this.api.read(paymentKeyOf(transfer));
    if (!reply.payment) return notNow(aboutKnownPayment(reply));
    const { payment, evidence } = reply;
    // Toss may hold the cancel although it refused an attempt. Then this one only reads it.
    const made = cancelFor(transfer, payment);
    const objection = made ? undefined : unfitness(payment, transfer);
    if (objection) return { ...objection, evidence };
    const notes = {
      provider_key: freshKey(transfer),
      expected_balance: payment.balance.amount.toString(),
      already_made: made && true,
    };
    return { kind: 'prepared', plan: planAttempt(this.api, KEY_IN_FORCE_MS, notes) };
  }

  async send(transfer: Transfer, attempt: Attempt): Promise<Dated> {
    if (attempt.plan.notes?.already_made) return this.lookUp(transfer);
    const reply = await this.api.cancel(attempt, paymentKeyOf(transfer), bodyOf(transfer, attempt));
    if (reply.payment) {
      const { payment, evidence } = reply;
      const reason = 'Toss answered with the payment, but without this cancel.';
      return { ...(refundShown(payment, transfer) ?? { kind: 'unclear', reason }), evidence };
    }

    const verdict = judge(aboutKnownPayment(reply), cancelFailure(reply.code));
    if (verdict.kind === 'unclear' || verdict.retryable) return verdict;
    return this.afterRefusal(transfer, verdict);
  }

  async lookUp(transfer: Transfer): Promise<Dated> {
    const reply = await this.api.read(paymentKeyOf(transfer));
    if (!reply.payment) return unclear(aboutKnownPayment(reply));
    const { payment, evidence } = reply;
    return { ...(refundShown(payment, transfer) ?? this.notShown(transfer)), evidence };
  }

  /** "Already canceled" and its like may be our own doing, so the payment has the last word. */
  private async afterRefusal(transfer: Transfer, refusal: Refused): Promise<Dated> {
    const reply = await this.api.read(paymentKeyOf(transfer));
    if (!reply.payment) return unclear(reply);
    const shown = refundShown(reply.payment, transfer);
    if (shown) return { ...shown, evidence: reply.evidence };

    const { failure, evidence } = refusal;
    // Toss runs a key once. Every live attempt bore this one, so none of them can fare otherwise.
    if (liveAttempts(transfer).length > 1) return { kind: 'declined', failure, evidence };
    // Someone canceled a part at Toss just now. What is left may still be enough.
    return { ...refusal, retryable: failure.providerCode === 'NOT_MATCHES_REFUNDABLE_AMOUNT' };
  }

  private notShown(transfer: Transfer): Observation {
    if (keyHasChanged(this.api, transfer)) return { kind: 'unknowable', reason: KEY_CHANGED };
    const [first] = liveAttempts(transfer, 'execute');
    if (first && transfer.attempts.length - first.number + 1 >= MAX_ATTEMPTS_UNDER_KEY) {
      return { kind: 'unknowable', reason: 'Toss neither shows the cancel nor refuses it.' };
    }
    return { kind: 'repeatable' };
  }
}

function paymentKeyOf({ refundOf }: Transfer): string {
  if (!refundOf) throw new Error('A refund must name its charge.');
  return sourceOf(refundOf).paymentKey;
}

function unfitness(payment: Payment, transfer: Transfer): Refused | undefined {
  // A cancel of an account whose deposit was withdrawn would close it, and give nothing back.
  const left = wasPaid(payment) ? payment.balance.amount : 0n;
  if (left < transfer.amount) {
    return never('not_refundable', `Toss has only ${left} of the payment left to cancel.`);
  }
  if (payment.virtualAccount && !optionsOf(transfer).refund_account) {
    const detail =
      "A virtual account is refunded to the buyer's bank. Send options.refund_account.";
    return never('invalid_destination', detail);
  }
  return undefined;
}

function bodyOf(transfer: Transfer, { plan }: Attempt): object {
  const { id, currency, reason } = transfer;
  const { refund_account: account, tax_free_amount } = optionsOf(transfer);
  const inTossUnits = (amount: string) => toTossAmount({ amount: BigInt(amount), currency });
  return {
    cancelReason: cancelReason(reason ?? '환불', id),
    // Without an amount, Toss cancels everything.
    cancelAmount: toTossAmount(transfer),
    refundableAmount: inTossUnits(String(plan.notes?.expected_balance)),
    taxFreeAmount: tax_free_amount && inTossUnits(tax_free_amount),
    refundReceiveAccount: account && {
      bank: account.bank,
      accountNumber: account.account_number.replace(/\D/g, ''),
      holderName: account.holder_name,
    },
    ...(currency === 'KRW' ? {} : { currency, cancelRequestId: plan.notes?.provider_key }),
  };
}

function cancelFor({ id, providerId }: Transfer, { cancels }: Payment): Cancel | undefined {
  return cancels.find((each) => each.operationId === id || each.transactionKey === providerId);
}

function refundShown(payment: Payment, transfer: Transfer): Dated<Sighting> | undefined {
  const cancel = cancelFor(transfer, payment);
  if (!cancel) return undefined;
  const { transactionKey: providerId, money, status, at } = cancel;
  if (status === 'ABORTED') {
    const detail = 'Toss could not complete the cancel.';
    return { kind: 'declined', providerId, failure: { code: 'rejected_by_provider', detail } };
  }
  if (status !== 'DONE') return { kind: 'pending', providerId, money };

  return { kind: 'completed', providerId, money, at, ...bounceOf(cancel, payment) };
}

/** Toss reports a bounced transfer on the payment, which names the refund only if there is just one. */
function bounceOf(
  cancel: Cancel,
  { virtualAccount, cancels }: Payment,
): Pick<Completed, 'reversals' | 'discrepancy'> {
  if (!virtualAccount?.refundFailed || cancel !== cancels.at(-1)) return {};
  if (cancels.length > 1) return { discrepancy: SOME_REFUND_BOUNCED };
  const reason = "The buyer's bank did not take the refund.";
  return {
    reversals: [{ providerId: cancel.transactionKey, amount: cancel.money.amount, reason }],
  };
}
