import { Webhook } from 'standardwebhooks';
import { eventually } from './eventually.js';
import { serveHttp } from './http-server.js';
import { checkWebhook } from './reference.js';

/** The settings under which a system may reach a receiver, and retries quickly. */
export const WEBHOOK_ENV = {
  PAYONCE_WEBHOOK_ALLOW: '127.0.0.1/32',
  PAYONCE_WEBHOOK_SCHEDULE: '50ms,50ms',
};

/** Whether the reference library accepts a request's signature under a secret. */
export function verifies({ text, headers }, secret) {
  try {
    new Webhook(secret).verify(text, headers);
    return true;
  } catch {
    return false;
  }
}

/**
 * A merchant's webhook endpoint. `requests` has all that came, each with its parsed `event` and
 * whether it `verified`. A test changes the answer by setting `onRequest`, as for `serveHttp`.
 */
export class Receiver {
  requests = [];
  onRequest = () => [200, 'ok'];

  async start() {
    const server = await serveHttp((request) => {
      const verified = verifies(request, this.secret);
      const received = { ...request, event: JSON.parse(request.text), verified };
      checkWebhook(received);
      this.requests.push(received);
      return this.onRequest(received);
    });
    return Object.assign(this, server);
  }

  /** The events that came with a good signature, repeats included. */
  get events() {
    return this.requests.filter(({ verified }) => verified).map(({ event }) => event);
  }

  /** Waits for an event of a type about a payment or refund. */
  gets(type, { id }) {
    return eventually(() => {
      const event = this.events.find((event) => event.type === type && event.data.id === id);
      if (!event) throw new Error(`No ${type} came for ${id}.`);
      return event;
    });
  }

  /** Waits until there have been exactly this many requests. */
  async hasHad(count) {
    await eventually(() => expect(this.requests.length).toBeGreaterThanOrEqual(count));
    expect(this.requests).toHaveLength(count);
    return this.requests;
  }
}

/** A new receiver, registered as one of a merchant's endpoints. The system needs `WEBHOOK_ENV`. */
export async function addReceiver(system, merchant, fields = {}) {
  const receiver = await new Receiver().start();
  system.onStop(() => receiver.stop());
  const request = { url: receiver.url, ...fields };
  const { id, secret } = await merchant.create('/webhook-endpoints', request);
  return Object.assign(receiver, { id, secret, path: `/webhook-endpoints/${id}` });
}
