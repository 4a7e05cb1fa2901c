// What Stripe's objects show. Only an id, a status, an amount and a currency are essential.

import type Stripe from 'stripe';
import { isObject } from '../../platform/http/json-body.js';
import { isId } from '../../platform/ids.js';
import type { Evidence, NextAction, Repeatable, Sighting, Undoing } from '../observation.js';
import { providerText, RailError } from '../provider-call.js';
import { readFee, readMoney } from './amounts.js';
import { failureOf } from './errors.js';

/** Where an intent or a refund carries the id of its operation. */
export const ID_FIELD = 'payonce_id';

const STRIPE_ID = /^[\w-]{1,255}$/;

export function idOf({ id }: { id?: unknown }): string {
  if (typeof id === 'string' && STRIPE_ID.test(id)) return id;
  throw new RailError('Stripe sent an object that cannot be read.');
}

export function operationIdOf({ metadata }: { metadata?: unknown }): string | undefined {
  const id = isObject(metadata) ? metadata[ID_FIELD] : undefined;
  return isId(id) ? id : undefined;
}

export function chargeOf({ latest_charge }: Stripe.PaymentIntent): Partial<Stripe.Charge> {
  return typeof latest_charge === 'object' ? (latest_charge ?? {}) : {};
}

/** `repeatable` is an intent that no confirm has reached. */
export function readIntent(intent: Stripe.PaymentIntent): Sighting | Repeatable {
  const { status, currency, last_payment_error: decline } = intent;
  const charge = chargeOf(intent);
  const evidence = evidenceOf(intent);
  const money = readMoney(intent.amount, currency);
  const shown = { providerId: idOf(intent), money, details: detailsOf(charge), evidence };

  switch (status) {
    case 'succeeded': {
      // A capture in the dashboard can take less than the intent's amount.
      const { amount_received: received = intent.amount } = intent as { amount_received?: number };
      const fee = readFee(charge.balance_transaction);
      return { kind: 'completed', ...shown, money: readMoney(received, currency), fee };
    }
    case 'canceled':
      return { kind: 'abandoned', ...shown };
    case 'processing':
      return { kind: 'pending', ...shown };
    case 'requires_capture':
      return { kind: 'pending', ...shown, stuck: 'Capture or cancel it in the Stripe dashboard.' };
    case 'requires_action':
      return { kind: 'pending', ...shown, nextAction: nextActionOf(intent) };
    case 'requires_payment_method':
      return decline
        ? { kind: 'declining', ...shown, failure: failureOf(decline, 'declined') }
        : { kind: 'repeatable', evidence };
    case 'requires_confirmation':
      return { kind: 'repeatable', evidence };
    default:
      throw new RailError('Stripe shows the intent in a status that is not known.');
  }
}

export function readRefund(refund: Stripe.Refund): Sighting {
  const shown = {
    providerId: idOf(refund),
    money: readMoney(refund.amount, refund.currency),
    evidence: evidenceOf(refund),
  };
  switch (refund.status) {
    case 'succeeded':
      return { kind: 'completed', ...shown, fee: readFee(refund.balance_transaction) };
    case 'pending':
    case 'requires_action':
      return { kind: 'pending', ...shown };
    case 'failed':
    case 'canceled': {
      const code = providerText(refund.failure_reason);
      const message = `Stripe shows the refund ${refund.status}${code ? ` (${code})` : ''}.`;
      const fallback = refund.status === 'failed' ? 'declined' : 'canceled_at_provider';
      return { kind: 'declined', ...shown, failure: failureOf({ code, message }, fallback) };
    }
    default:
      throw new RailError('Stripe shows the refund in a status that is not known.');
  }
}

export function asUndoing(
  object: { id: string; amount: number; currency: string },
  reason: string,
): Undoing {
  const { amount } = readMoney(object.amount, object.currency);
  return { providerId: idOf(object), amount, reason };
}

/** An inquiry takes no money, and a dispute that was won has given it back. */
export function withdrawsFunds({ status }: Stripe.Dispute): boolean {
  return !/^(warning_.*|won|prevented)$/.test(status);
}

function evidenceOf(object: { status: unknown; lastResponse?: { requestId?: string } }): Evidence {
  return {
    stripe_status: providerText(object.status),
    stripe_request_id: providerText(object.lastResponse?.requestId),
  };
}

function detailsOf(charge: Partial<Stripe.Charge>): Evidence | undefined {
  const { payment_method_details: method, receipt_url } = charge;
  if (!method && !receipt_url) return undefined;
  return {
    method: providerText(method?.type),
    brand: providerText(method?.card?.brand),
    last_four: providerText(method?.card?.last4),
    approval_number: providerText(method?.card?.authorization_code),
    receipt_url: wholeText(receipt_url),
  };
}

/** Stripe.js can carry out any action, given the client secret. */
function nextActionOf({ next_action, client_secret }: Stripe.PaymentIntent): NextAction {
  const url = wholeText(next_action?.redirect_to_url?.url);
  return url
    ? { type: 'redirect', url }
    : { type: 'stripe_sdk', client_secret: wholeText(client_secret) };
}

/** A URL or a secret is of no use once it has been shortened. */
function wholeText(value: unknown): string | undefined {
  return typeof value === 'string' && /^[\x21-\x7e]{1,8192}$/.test(value) ? value : undefined;
}
