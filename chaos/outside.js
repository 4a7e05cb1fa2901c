// The parties outside payonce: a provider that never deduplicates, and a merchant's webhook receiver.
import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HANG_UP, serveHttp } from '../test/support/http-server.js';

export const TIMEOUT_MS = 3_000;

export class Provider {
  /** Every transfer made, in order. */
  book = [];
  byId = new Map();
  isDown = false;

  constructor(dice) {
    this.dice = dice;
  }

  async start() {
    const handle = ({ method, path, text }) =>
      method === 'POST' ? this.send(JSON.parse(text)) : this.lookUp(path.split('/').at(-1));
    return Object.assign(this, await serveHttp(handle));
  }

  async send(request) {
    const { chance, between, pick } = this.dice;
    if (this.isDown || chance(0.005)) return HANG_UP;
    if (chance(0.01)) return [503, { applied: false }];
    if (chance(0.005)) {
      // A gateway gives up, and the request still arrives: before its expiry, or after.
      setTimeout(() => this.apply(request), between(0, TIMEOUT_MS * 1.5));
      return [504, 'Gateway Timeout'];
    }
    const reply = this.apply(request);
    if (chance(0.005)) await sleep(between(0, TIMEOUT_MS * 1.5));
    return chance(0.02)
      ? pick([HANG_UP, [500, {}], [200, '{"id":'], [400, { error: 'declined' }]])
      : reply;
  }

  apply({ id, kind, amount, currency, expires_at, source, destination }) {
    if (Date.now() > Date.parse(expires_at)) return [408, { applied: false }];
    const { chance, between } = this.dice;
    const outcome = chance(0.05) ? 'declined' : 'completed';
    const isWrong = kind !== 'refund' && outcome === 'completed' && chance(0.002);
    const transfer = {
      ...{ id, kind, currency, intent: (source ?? destination)?.intent },
      provider_id: `tr_${this.book.length}`,
      amount: String(BigInt(amount) - (isWrong ? 1n : 0n)),
      fee: outcome === 'completed' ? '3' : undefined,
      status: chance(0.03) ? 'pending' : outcome,
    };
    if (transfer.status === 'pending')
      setTimeout(() => (transfer.status = outcome), between(0, 2_000));
    this.book.push(transfer);
    this.byId.set(id, transfer);
    return [201, { ...transfer }];
  }

  async lookUp(id) {
    const { chance, between, pick } = this.dice;
    if (this.isDown || chance(0.1)) return pick([HANG_UP, [500, {}], [404, {}]]);
    const transfer = this.byId.get(id);
    const reply = transfer ? [200, { ...transfer }] : [404, { found: false, as_of: new Date() }];
    // The answer was true when it was made, and may not be when it arrives.
    if (chance(0.05)) await sleep(between(0, TIMEOUT_MS));
    return reply;
  }
}

export class Receiver {
  /** What it acknowledged, by event id. */
  events = new Map();
  /** The operations whose end it has been told of. */
  ended = new Set();
  forgeries = [];
  secrets = new Map();
  isDown = false;

  constructor(dice) {
    this.dice = dice;
  }

  async start() {
    return Object.assign(this, await serveHttp((request) => this.receive(request)));
  }

  receive({ path, headers, text }) {
    const { chance, pick } = this.dice;
    if (this.isDown || chance(0.02)) return pick([HANG_UP, [500]]);

    const id = headers['webhook-id'];
    const key = Buffer.from(this.secrets.get(path).replace('whsec_', ''), 'base64');
    const signature = createHmac('sha256', key)
      .update(`${id}.${headers['webhook-timestamp']}.${text}`)
      .digest('base64');
    const digest = createHmac('sha256', '').update(text).digest('base64');
    if (headers['webhook-signature'] !== `v1,${signature}`)
      this.forgeries.push(`${id} has a bad signature`);
    if ((this.events.get(id)?.digest ?? digest) !== digest)
      this.forgeries.push(`${id} came with two bodies`);

    const { type, data } = JSON.parse(text);
    this.events.set(id, { digest, operationId: data.id, happening: type.split('.')[1] });
    if (data.ended_at) this.ended.add(data.id);
    return chance(0.01) ? HANG_UP : [200];
  }
}
