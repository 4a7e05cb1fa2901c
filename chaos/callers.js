// Merchants' programs and an operator, who retry as the docs tell them to.
import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';

const PATIENCE_MS = 180_000;

export class Callers {
  /** For each intent, every definite answer that it got. */
  told = new Map();
  /** The ids of the operations that were accepted. */
  accepted = new Set();
  canceled = new Set();
  surprises = [];
  /** Intents that were refused after a try which got no answer, and which may yet be accepted. */
  doubts = [];
  shunnedUntil = new Map();

  constructor(fleet, dice) {
    this.fleet = fleet;
    this.dice = dice;
  }

  /** As a load balancer would, it leaves alone for a while a process that did not answer. */
  pickApi() {
    const { apiUrls } = this.fleet;
    const healthy = apiUrls.filter((url) => Date.now() > (this.shunnedUntil.get(url) ?? 0));
    return this.dice.pick(healthy.length > 0 ? healthy : apiUrls);
  }

  /** Calls either API process until the answer is definite. */
  async call(apiKey, method, path, body, key = randomUUID()) {
    const headers = {
      authorization: `Bearer ${apiKey}`,
      'content-type': 'application/json',
      'idempotency-key': key,
    };
    const options = {
      method,
      headers,
      body: body && JSON.stringify(body),
      headersTimeout: 2_000,
      bodyTimeout: 2_000,
    };
    let hadSilence = false;
    for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(50)) {
      const url = this.pickApi();
      const answer = await request(url + path, options)
        .then(async ({ statusCode: status, body }) => ({ status, text: await body.text() }))
        .catch(() => undefined);
      if (!answer) {
        hadSilence = true;
        this.shunnedUntil.set(url, Date.now() + 3_000);
        continue;
      }
      const json = JSON.parse(answer.text);
      if (answer.status === 500) this.surprises.push(`${method} ${path} answered 500`);
      if (!json.retryable) return { ...answer, json, hadSilence };
    }
    throw new Error(`${method} ${path} never got a definite answer.`);
  }

  /** Asks for one thing, sometimes twice at once, and notes all that is said of it. */
  async intend(shop, path, body, intent) {
    const copies = this.dice.chance(0.1) ? [1, 2] : [1];
    const answers = await Promise.all(
      copies.map(() => this.call(shop.key, 'POST', path, body, intent)),
    );
    const notes = answers.map(({ status, text, json }) => ({
      status,
      id: json.id,
      digest: createHash('md5').update(text).digest('base64'),
    }));
    this.told.set(intent, [...(this.told.get(intent) ?? []), ...notes]);
    for (const { id } of notes) if (id) this.accepted.add(id);
    if (answers.some(({ status, hadSilence }) => status !== 201 && hadSilence))
      this.doubts.push([shop, path, body, intent]);
    return answers[0].json;
  }

  async settleDoubts() {
    await Promise.all(this.doubts.splice(0).map((doubt) => this.intend(...doubt)));
  }

  /** One payment, and perhaps a cancel. Now and then an earlier one is asked for again, or refunded. */
  async pay(shop, number) {
    const { chance, between, pick } = this.dice;
    const intent = `payment-${number}`;
    const party = chance(0.1)
      ? { kind: 'payout', destination: { intent } }
      : { source: { intent } };
    const body = { amount: String(between(100, 10_000)), currency: 'USD', ...party };
    const { id } = await this.intend(shop, '/payments', body, intent);
    if (!id) return this.surprises.push(`${intent} was refused`);
    shop.history.push({ id, body, intent });

    if (chance(0.03)) {
      const { json } = await this.call(shop.key, 'POST', `/payments/${id}/cancel`, {});
      if (json.status === 'canceled') this.canceled.add(id);
    }
    const earlier = pick(shop.history);
    if (chance(0.05)) await this.intend(shop, '/payments', earlier.body, earlier.intent);
    if (chance(0.04)) {
      const refund = { amount: String((BigInt(earlier.body.amount) * 3n) / 5n) };
      const race = (name) =>
        this.intend(shop, `/payments/${earlier.id}/refunds`, refund, `refund-${number}-${name}`);
      shop.refunded.add(earlier.id);
      await Promise.all(['a', 'b'].map(race));
    }
  }

  /** One pass over the work list. The operator asks the provider, and races the workers to record it. */
  async operate(provider) {
    const admin = (method, path, body) =>
      this.call(this.fleet.payonce.adminKey, method, `/admin/${path}`, body);
    const { json } = await admin('GET', 'cases?status=open&limit=100');
    const work = json.data.map(async ({ kind, subject_id: id }) => {
      const act = (action, fields) =>
        admin('POST', `${id.startsWith('ref') ? 'refunds' : 'payments'}/${id}/${action}`, {
          reason: 'Chaos.',
          ...fields,
        });
      if (kind === 'approval') return act(this.dice.pick(['approve', 'approve', 'reject']));
      if (kind !== 'amount_mismatch' && kind !== 'outcome_unknown') return undefined;
      const transfer = provider.byId.get(id);
      if (transfer?.status === 'completed')
        return act('resolve', { outcome: 'completed', settled_amount: transfer.amount });
      return act('recheck');
    });
    await Promise.all(work);
  }

  /** Everything that the API now says of a shop. */
  async readBack(shop) {
    const operations = [];
    for (let cursor = ''; cursor !== null;) {
      const { json } = await this.call(
        shop.key,
        'GET',
        `/payments?limit=100${cursor && `&cursor=${cursor}`}`,
      );
      operations.push(...json.data);
      cursor = json.next_cursor;
    }
    for (const id of shop.refunded) {
      operations.push(
        ...((await this.call(shop.key, 'GET', `/payments/${id}/refunds?limit=100`)).json.data ??
          []),
      );
    }
    const { json: balances } = await this.call(shop.key, 'GET', '/balances');
    return { operations, balances: balances.data };
  }
}
