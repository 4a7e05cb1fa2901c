import type { Refused } from '../observation.js';
import { liveAttempts, type Attempt, type Prepared, type Purpose, type Transfer } from '../rail.js';
import { toTossAmount } from './amounts.js';
import { freshKey, keyHasChanged, planAttempt } from './attempts.js';
import { chargeShown, failureOf } from './charge-reading.js';
import {
  aboutKnownPayment,
  cancelFailure,
  confirmFailure,
  isNotFound,
  judge,
  never,
  notNow,
  unclear,
} from './errors.js';
import { sourceOf } from './inputs.js';
import { cancelReason, wasPaid, type Payment } from './payment-reading.js';
import type { Dated } from './settlements.js';
import type { TossApi } from './toss-api.js';

/** It opens when the buyer authenticates, which is before the payment is accepted here. */
const CONFIRM_WINDOW_MS = 10 * 60_000;
const MAX_CLOCK_SKEW_MS = 60_000;

const PAID_ELSEWHERE = never('already_used', 'This payment_key was already confirmed at Toss.');

/**
 * Confirms what a buyer has authenticated. Toss approves a payment key at most once, so a repeat is
 * always harmless. The danger is in taking someone else's approval for ours.
 */
export class Charges {
  constructor(private readonly api: TossApi) {}

  async prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Refused> {
    const sent = liveAttempts(transfer, 'execute');
    if (purpose === 'presumed') {
      return { kind: 'prepared', plan: planAttempt(this.api, CONFIRM_WINDOW_MS, {}) };
    }
    let objection: Refused | undefined;
    if (purpose === 'abandon') objection = await this.objectionToClosing(transfer);
    else if (sent.length === 0) objection = await this.objectionToConfirming(transfer);
    if (objection) return objection;

    // The first repeat asks for the first answer again. If that was an error, only a new key gets past it.
    const [first] = sent;
    const latest = transfer.attempts.findLast((attempt) => attempt.purpose === 'execute');
    const isFirstRepeat = purpose === 'execute' && first && first === latest;
    const provider_key = isFirstRepeat ? first.plan.notes?.provider_key : freshKey(transfer);
    return {
      kind: 'prepared',
      plan: planAttempt(this.api, CONFIRM_WINDOW_MS, { provider_key }),
      providerId: sourceOf(transfer).paymentKey,
    };
  }

  async send(transfer: Transfer, attempt: Attempt): Promise<Dated> {
    if (attempt.purpose === 'abandon') return this.closeAccount(transfer, attempt);
    const body = { ...sourceOf(transfer), amount: toTossAmount(transfer) };
    const reply = await this.api.confirm(attempt, body);
    if (!reply.payment) return judge(reply, confirmFailure(reply.code));
    return { ...observe(reply.payment, transfer), evidence: reply.evidence };
  }

  async lookUp(transfer: Transfer): Promise<Dated> {
    if (!transfer.completed && liveAttempts(transfer).length === 0) {
      // Whatever has become of the payment key since is the doing of another payment.
      return never('provider_unavailable', 'Toss applied none of its attempts.');
    }
    const reply = await this.api.read(sourceOf(transfer).paymentKey);
    const { payment, evidence } = reply;
    if (!payment) {
      if (transfer.completed) return unclear(aboutKnownPayment(reply));
      // Toss promises a look-up only for approved payments, and the confirm may yet be on its way.
      const isUnapproved = isNotFound(reply) && !keyHasChanged(this.api, transfer);
      return isUnapproved ? { kind: 'repeatable', evidence } : unclear(reply);
    }

    const observation = observe(payment, transfer);
    const isOpen = observation.kind === 'pending' || observation.kind === 'declining';
    const closingWasLost = isOpen && liveAttempts(transfer, 'abandon').length > 0;
    return closingWasLost ? { kind: 'repeatable', evidence } : { ...observation, evidence };
  }

  /**
   * A confirm whose answer is lost is settled by a look-up, which cannot tell who approved the payment.
   * So it must be seen unapproved first. Nor does a confirm name a currency for Toss to check.
   */
  private async objectionToConfirming(transfer: Transfer): Promise<Refused | undefined> {
    if (Date.now() - transfer.createdAt.getTime() > CONFIRM_WINDOW_MS) {
      return never('expired', 'The ten minutes in which Toss takes a confirm have passed.');
    }
    const reply = await this.api.read(sourceOf(transfer).paymentKey);
    if (!reply.payment) return isNotFound(reply) ? undefined : notNow(reply);
    const objection = unfitness(reply.payment, transfer);
    return objection && { ...objection, evidence: reply.evidence };
  }

  /** The cancel that closes an unpaid account would refund a card, so nothing else may be sent one. */
  private async objectionToClosing(transfer: Transfer): Promise<Refused | undefined> {
    const reply = await this.api.read(sourceOf(transfer).paymentKey);
    if (!reply.payment) return notNow(reply);
    if (reply.payment.status === 'WAITING_FOR_DEPOSIT' && !isForeign(reply.payment, transfer)) {
      return undefined;
    }
    const reason = 'Toss can call off only a virtual account that is waiting for its deposit.';
    return notNow({ reason, evidence: reply.evidence });
  }

  /** It names no refund account, so Toss refuses it if the deposit has just arrived. */
  private async closeAccount(transfer: Transfer, attempt: Attempt): Promise<Dated> {
    const { paymentKey } = sourceOf(transfer);
    const body = { cancelReason: cancelReason('입금 전 취소', transfer.id) };
    const reply = await this.api.cancel(attempt, paymentKey, body);
    if (reply.payment) {
      const { payment, evidence } = reply;
      if (payment.status !== 'WAITING_FOR_DEPOSIT')
        return { ...observe(payment, transfer), evidence };
      return unclear({ reason: 'Toss has not yet closed the account.', evidence });
    }

    const verdict = judge(reply, cancelFailure(reply.code));
    if (verdict.kind === 'unclear' || verdict.retryable) return verdict;
    // An account that Toss has itself closed takes no deposit, even if it cannot be canceled.
    const { payment, evidence } = await this.api.read(paymentKey);
    const isClosed = payment?.status === 'WAITING_FOR_DEPOSIT' && payment.virtualAccount?.expired;
    return isClosed ? { kind: 'abandoned', evidence } : verdict;
  }
}

/** Why a payment, as Toss shows it before any confirm of ours, is not the one to confirm. */
function unfitness(payment: Payment, transfer: Transfer): Refused | undefined {
  const { status, orderId, total } = payment;
  const failure = failureOf(payment);
  if (failure) return { kind: 'refused', retryable: false, failure };
  if (status !== 'READY' && status !== 'IN_PROGRESS') return PAID_ELSEWHERE;
  if (orderId !== sourceOf(transfer).orderId) {
    return never('invalid_source', 'This payment_key belongs to another order.');
  }
  if (total.amount !== transfer.amount || total.currency !== transfer.currency) {
    const detail = `The buyer agreed to ${total.amount} ${total.currency} (in smallest units), not to this amount.`;
    return never('invalid_amount', detail);
  }
  return undefined;
}

function observe(payment: Payment, transfer: Transfer): Dated {
  const isApproved = wasPaid(payment) || payment.status === 'WAITING_FOR_DEPOSIT';
  if (!isApproved || !isForeign(payment, transfer)) return chargeShown(payment, transfer);
  return liveAttempts(transfer, 'execute').length === 0
    ? { kind: 'declined', failure: PAID_ELSEWHERE.failure }
    : { kind: 'unknowable', reason: 'Toss shows this payment_key confirmed for another order.' };
}

/** After a restore nobody remembers seeing it unapproved, so the time of the approval must tell. */
function isForeign({ orderId, approvedAt }: Payment, transfer: Transfer): boolean {
  if (orderId !== sourceOf(transfer).orderId) return true;
  const isRemembered = transfer.completed || liveAttempts(transfer, 'execute').length > 0;
  const earliest = transfer.createdAt.getTime() - MAX_CLOCK_SKEW_MS;
  return !isRemembered && approvedAt !== undefined && approvedAt.getTime() < earliest;
}
