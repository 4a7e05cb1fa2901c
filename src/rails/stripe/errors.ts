// What each of Stripe's errors says of the call that it answers.

import Stripe from 'stripe';
import type { Failure, FailureCode } from '../failure.js';
import type { ConnectionFault, Evidence, Refused, Unclear } from '../observation.js';
import { noAnswer, providerText, retryAfterMs } from '../provider-call.js';

export interface Trouble {
  /**
   * - `throttled`, `fault`: the call was turned away before anything was done.
   * - `rejected`: Stripe will not do what was asked.
   * - `overtaken`: the object has moved on, perhaps through an earlier call of ours.
   * - `unclear`: anything may have happened.
   */
  kind: 'throttled' | 'fault' | 'rejected' | 'overtaken' | 'unclear';
  failure: Failure;
  /** It is the answer that Stripe saved for the key, and so the answer to every call under it. */
  replayed?: boolean;
  status?: number;
  retryAfterMs?: number;
  evidence?: Evidence;
}

const CODES: Partial<Record<FailureCode, string>> = {
  insufficient_funds: 'insufficient_funds balance_insufficient',
  card_expired: 'expired_card',
  suspected_fraud: 'fraudulent lost_card stolen_card pickup_card merchant_blacklist',
  authentication_required: 'authentication_required payment_intent_authentication_failure',
  provider_limit:
    'card_velocity_exceeded withdrawal_count_limit_exceeded card_decline_rate_limit_exceeded',
  invalid_amount: 'amount_too_small amount_too_large invalid_amount',
  invalid_source:
    'incorrect_number invalid_number incorrect_cvc invalid_cvc incorrect_zip invalid_expiry_month ' +
    'invalid_expiry_year invalid_account card_not_supported currency_not_supported resource_missing ' +
    'payment_method_unexpected_state',
  not_refundable:
    'charge_already_refunded charge_disputed charge_not_refundable refund_disputed_payment ' +
    'charge_for_pending_refund_disputed',
  invalid_destination: 'expired_or_canceled_card lost_or_stolen_card',
  expired: 'payment_intent_payment_attempt_expired',
  provider_unavailable: 'processing_error issuer_not_available',
};
const FAILURE_CODE = new Map(
  Object.entries(CODES).flatMap(([ours, theirs]) =>
    theirs.split(' ').map((code) => [code, ours as FailureCode] as const),
  ),
);

const OVERTAKEN = ['payment_intent_unexpected_state', 'charge_already_refunded'];
const ACCOUNT_FAULTS = ['account_invalid', 'testmode_charges_only', 'secret_key_required'];
/** What a merchant names. Any other object that is missing is one that Stripe itself gave us. */
const SOURCE_PARAMETERS = ['payment_method', 'customer'];

/** A decline, from an error or from an intent's `last_payment_error`. The issuer's reason comes first. */
export function failureOf(
  error: { code?: unknown; decline_code?: unknown; message?: unknown },
  fallback: FailureCode,
): Failure {
  const codes = [error.decline_code, error.code].flatMap((code) => providerText(code) ?? []);
  return {
    code: codes.map((code) => FAILURE_CODE.get(code)).find(Boolean) ?? fallback,
    detail: providerText(error.message) ?? 'Stripe declined it.',
    providerCode: codes[0],
  };
}

export function troubleOf(error: unknown): Trouble {
  if (!(error instanceof Stripe.errors.StripeError) || error.statusCode === undefined) {
    const cause = error instanceof Stripe.errors.StripeError ? error.detail : error;
    return { kind: 'unclear', failure: unavailable(noAnswer(cause).reason) };
  }
  const { statusCode: status, headers = {} } = error;
  const replayed = headers['idempotent-replayed'] === 'true';
  return {
    ...classify(error, status),
    replayed,
    status,
    retryAfterMs: retryAfterMs(headers),
    evidence: {
      http_status: status,
      stripe_request_id: providerText(error.requestId),
      error_type: providerText(error.rawType),
      error_code: providerText(error.code),
      decline_code: providerText(error.decline_code),
      replayed: replayed || undefined,
    },
  };
}

/** Stripe's messages about a key quote part of it, so none of those is passed on. */
function classify(error: Stripe.errors.StripeError, status: number): Trouble {
  const { rawType, code = '', param = '' } = error;
  const said = (kind: Trouble['kind'], detail: string) => ({ kind, failure: unavailable(detail) });
  const unclear = said('unclear', `Stripe answered HTTP ${status}, which settles nothing.`);

  // Without a type it may come from something on the way, which cannot speak for Stripe.
  if (rawType === undefined || status >= 500) return unclear;
  if (error instanceof Stripe.errors.StripeRateLimitError) {
    return said('throttled', "Stripe's rate limit turned the call away.");
  }
  if (status === 401) return said('fault', "Stripe refuses the connection's secret_key.");
  if (status === 403) return said('fault', "The connection's secret_key lacks a permission.");
  if (ACCOUNT_FAULTS.includes(code)) return said('fault', `Stripe refuses the account (${code}).`);
  if (code === 'resource_missing' && !SOURCE_PARAMETERS.includes(param)) {
    return said('fault', 'Stripe does not know its own object. Is the key from another account?');
  }

  const definite =
    [400, 402, 404].includes(status) &&
    ['card_error', 'invalid_request_error'].includes(rawType) &&
    code !== 'idempotency_key_in_use' &&
    error.headers?.['stripe-should-retry'] !== 'true';
  if (!definite) return unclear;
  const fallback = rawType === 'card_error' ? 'declined' : 'rejected_by_provider';
  const failure = failureOf(error.raw as object, fallback);
  return { kind: OVERTAKEN.includes(code) ? 'overtaken' : 'rejected', failure };
}

export function unavailable(detail: string): Failure {
  return { code: 'provider_unavailable', detail };
}

export function asRefused(trouble: Trouble): Refused {
  const { kind, failure, retryAfterMs, evidence } = trouble;
  return {
    kind: 'refused',
    failure,
    retryable: kind !== 'rejected' && kind !== 'overtaken',
    throttled: kind === 'throttled',
    retryAfterMs,
    evidence,
    fault: faultOf(trouble),
  };
}

export function asUnclear(trouble: Trouble): Unclear {
  const { failure, evidence } = trouble;
  return { kind: 'unclear', reason: failure.detail, evidence, fault: faultOf(trouble) };
}

/** Stripe saved a 5xx for the key, and will give no other answer under it. */
export function isSavedError({ replayed = false, status = 0 }: Trouble): boolean {
  return replayed && status >= 500;
}

function faultOf({ kind, failure }: Trouble): ConnectionFault | undefined {
  return kind === 'fault' ? { detail: failure.detail } : undefined;
}
