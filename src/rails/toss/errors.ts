// What Toss's error codes prove. The HTTP status is no guide: some 400s are temporary, and one 403
// is a rate limit. A code that is not listed here proves nothing.

import type { FailureCode } from '../failure.js';
import type { Refused, Unclear } from '../observation.js';
import type { Trouble } from './toss-api.js';

type Refusals = Partial<Record<FailureCode, string[]>>;

const CONFIRM_REFUSALS: Refusals = {
  declined: ['REJECT_CARD_COMPANY', 'INVALID_REJECT_CARD'],
  insufficient_funds: ['REJECT_CARD_PAYMENT', 'REJECT_ACCOUNT_PAYMENT'],
  card_expired: ['INVALID_CARD_EXPIRATION'],
  invalid_source: ['INVALID_STOPPED_CARD', 'INVALID_CARD_NUMBER', 'NOT_FOUND_PAYMENT'],
  suspected_fraud: ['FDS_ERROR', 'INVALID_CARD_LOST_OR_STOLEN'],
  authentication_required: ['INVALID_PASSWORD'],
  invalid_amount: ['BELOW_MINIMUM_AMOUNT'],
  // This attempt did not approve it. If an earlier one of ours is live, a look-up follows.
  already_used: ['ALREADY_PROCESSED_PAYMENT'],
  expired: ['NOT_FOUND_PAYMENT_SESSION'],
  rejected_by_provider: ['INVALID_REQUEST'],
};

const CANCEL_REFUSALS: Refusals = {
  not_refundable: [
    'ALREADY_CANCELED_PAYMENT',
    'ALREADY_REFUND_PAYMENT',
    'NOT_CANCELABLE_AMOUNT',
    'NOT_CANCELABLE_PAYMENT',
    'NOT_MATCHES_REFUNDABLE_AMOUNT',
    'NOT_ALLOWED_PARTIAL_REFUND',
    'NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT',
    'EXCEED_MAX_REFUND_DUE',
  ],
  provider_limit: ['EXCEED_CANCEL_LIMIT'],
  invalid_destination: [
    'INVALID_REFUND_ACCOUNT_INFO',
    'INVALID_REFUND_ACCOUNT_NUMBER',
    'INVALID_BANK',
  ],
  rejected_by_provider: ['REFUND_REJECTED', 'INVALID_REQUEST'],
};

const OUT_OF_HOURS = ['NOT_AVAILABLE_PAYMENT', 'NOT_AVAILABLE_BANK'];

export function confirmFailure(code = ''): FailureCode | undefined {
  return code.startsWith('EXCEED_MAX_') ? 'provider_limit' : find(CONFIRM_REFUSALS, code);
}

export function cancelFailure(code = ''): FailureCode | undefined {
  return find(CANCEL_REFUSALS, code);
}

function find(refusals: Refusals, code: string): FailureCode | undefined {
  return (Object.keys(refusals) as FailureCode[]).find((each) => refusals[each]?.includes(code));
}

/** What an error proves of the attempt that it answers. `failure` is its code's meaning, if it has one. */
export function judge(trouble: Trouble, failure: FailureCode | undefined): Refused | Unclear {
  const { reason, code, fault, evidence } = trouble;
  if (fault || isRateLimit(trouble) || OUT_OF_HOURS.includes(code ?? '')) return notNow(trouble);
  if (!failure) return unclear(trouble);
  return {
    kind: 'refused',
    retryable: false,
    failure: { code: failure, detail: reason, providerCode: code },
    evidence,
  };
}

/** Nothing was applied, and a later try may do better. */
export function notNow(trouble: Trouble): Refused {
  const { reason, code, fault, evidence, retryAfterMs } = trouble;
  const throttled = isRateLimit(trouble);
  const failure = { code: 'provider_unavailable', detail: reason, providerCode: code } as const;
  return { kind: 'refused', retryable: true, failure, fault, evidence, retryAfterMs, throttled };
}

function isRateLimit({ status, code }: Trouble): boolean {
  return status === 429 || code === 'FORBIDDEN_CONSECUTIVE_REQUEST';
}

/** Nothing was sent, and there would be no point in it. */
export function never(code: FailureCode, detail: string): Refused {
  return { kind: 'refused', retryable: false, failure: { code, detail } };
}

export function unclear({ reason, fault, evidence }: Trouble): Unclear {
  return { kind: 'unclear', reason, fault, evidence };
}

export function isNotFound({ code }: Trouble): boolean {
  return (
    code === 'NOT_FOUND_PAYMENT' || code === 'NOT_FOUND' || code === 'NOT_FOUND_PAYMENT_SESSION'
  );
}

/** For a payment that Toss has completed, "not found" can only mean that the key is another account's. */
export function aboutKnownPayment(trouble: Trouble): Trouble {
  const detail = "The connection's secret key cannot see a payment that the connection completed.";
  return isNotFound(trouble) ? { ...trouble, fault: { detail } } : trouble;
}
