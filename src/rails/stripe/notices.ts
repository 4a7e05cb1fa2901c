import Stripe from 'stripe';
import { isObject } from '../../platform/http/json-body.js';
import { Problem } from '../../platform/http/problem.js';
import { parseOrUndefined } from '../provider-call.js';
import type { Notice } from '../rail.js';
import { operationIdOf } from './readings.js';

/** An event is about an intent, or about a charge, refund or dispute that names its intent. */
export function subjectsOf(notice: Notice, secret: string | undefined): string[] {
  const event = secret ? verified(notice, secret) : parseOrUndefined(notice.body.toString());
  const object = isObject(event) && isObject(event.data) ? event.data.object : undefined;
  if (!isObject(object)) return [];
  const named = [object.id, object.payment_intent, operationIdOf(object)];
  return named.filter((id) => typeof id === 'string');
}

function verified({ headers, body }: Notice, secret: string): unknown {
  try {
    return Stripe.webhooks.constructEvent(body, String(headers['stripe-signature']), secret);
  } catch {
    const detail =
      "This is not an event signed with the connection's webhook_secret in the last five minutes.";
    throw new Problem(400, 'invalid_signature', detail);
  }
}
