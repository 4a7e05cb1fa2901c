import { Webhook, WebhookVerificationError } from 'standardwebhooks';
import { WebhookSignatureError } from './errors.js';
import type { PayonceEvent } from './types/webhooks.js';

/** As Node's `request.headers` has them, or as the `Headers` of a `Request`. */
type RequestHeaders = Record<string, string | string[] | undefined> | Headers;

/**
 * The event in a webhook, if the endpoint's secret signed these very bytes within five minutes of
 * now. Otherwise it throws `WebhookSignatureError`. The same event can come more than once.
 */
export function verifyWebhook(
  body: string | Uint8Array,
  headers: RequestHeaders,
  secret: string,
): PayonceEvent {
  if (typeof secret !== 'string' || !secret.trim().startsWith('whsec_')) {
    throw new TypeError("secret must be the endpoint's secret, which starts with whsec_.");
  }
  if (typeof body !== 'string' && !ArrayBuffer.isView(body)) {
    throw new TypeError('body must be the text or bytes as they came, before any JSON parser.');
  }
  const plain = Symbol.iterator in headers ? Object.fromEntries(headers) : headers;
  try {
    return new Webhook(secret).verify(body, plain as Record<string, string>) as PayonceEvent;
  } catch (cause) {
    if (!(cause instanceof WebhookVerificationError)) throw cause;
    throw new WebhookSignatureError(`The webhook was not verified: ${cause.message}.`, { cause });
  }
}
