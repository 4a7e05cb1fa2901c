import type { KeyStore } from './fetch/key-stores.js';
import { Balances, Settlements } from './resources/books.js';
import { Events } from './resources/events.js';
import { Payments, Refunds } from './resources/payments.js';
import { WebhookEndpoints } from './resources/webhook-endpoints.js';
import { Transport, type PayonceOptions } from './transport.js';
import type { Operation } from './types/payments.js';

/** The merchant API, for a back end. */
export class Payonce {
  readonly payments: Payments;
  readonly refunds: Refunds;
  readonly events: Events;
  readonly webhookEndpoints: WebhookEndpoints;
  readonly balances: Balances;
  readonly settlements: Settlements;
  readonly #keys: KeyStore | undefined;

  constructor(options: PayonceOptions) {
    if ('document' in globalThis) {
      throw new Error(
        "Payonce does not run in a browser, where anyone could read the merchant's key. Call your own back end with payonce/client/fetch.",
      );
    }
    const transport = new Transport(options);
    this.payments = new Payments(transport);
    this.refunds = new Refunds(transport);
    this.events = new Events(transport);
    this.webhookEndpoints = new WebhookEndpoints(transport);
    this.balances = new Balances(transport);
    this.settlements = new Settlements(transport);
    this.#keys = options.keys;
  }

  /**
   * Lets an intent have a new payment or refund, after its last one failed or was canceled. Many
   * callers may do this for the same one, and the intent still gets a single new key.
   */
  async startOver(intent: string, { id, status, idempotency_key }: Operation): Promise<void> {
    if (!this.#keys)
      throw new TypeError('startOver needs a key store. Pass one as the option keys.');
    if (status !== 'failed' && status !== 'canceled') {
      throw new Error(`${id} is ${status}, so starting over could move the money twice.`);
    }
    if (idempotency_key !== null) await this.#keys.forget(intent, idempotency_key);
  }
}
