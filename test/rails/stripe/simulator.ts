import { createHmac } from 'node:crypto';
import { serveHttp } from '../../support/http-server.js';
import { ApiError, newId, StripeAccount } from './account.js';

const EXPANDABLE = ['latest_charge', 'balance_transaction'];
const PAGING = ['limit', 'starting_after', 'created', 'payment_intent'];

/** Each call's method and path, the parameters that it knows besides `expand`, and what it does. */
const ROUTES = {
  create: [
    'POST /v1/payment_intents',
    // prettier-ignore
    ['amount', 'currency', 'payment_method', 'customer', 'setup_future_usage', 'description',
      'metadata', 'capture_method', 'automatic_payment_methods'],
    (stripe, fields) => stripe.createIntent(fields),
  ],
  confirm: [
    'POST /v1/payment_intents/:id/confirm',
    ['payment_method', 'off_session', 'return_url', 'use_stripe_sdk'],
    (stripe, fields, id) => stripe.confirm(stripe.find('intents', id, 'intent'), fields),
  ],
  cancel: [
    'POST /v1/payment_intents/:id/cancel',
    ['cancellation_reason'],
    (stripe, _, id) => stripe.cancel(stripe.find('intents', id, 'intent')),
  ],
  refund: [
    'POST /v1/refunds',
    ['payment_intent', 'amount', 'reason', 'metadata'],
    (stripe, fields) => stripe.refund(fields),
  ],
  readIntent: [
    'GET /v1/payment_intents/:id',
    [],
    (stripe, _, id) => stripe.find('intents', id, 'intent'),
  ],
  readRefund: ['GET /v1/refunds/:id', [], (stripe, _, id) => stripe.find('refunds', id, 'id')],
  listIntents: [
    'GET /v1/payment_intents',
    PAGING,
    (stripe, query) => page(stripe, 'intents', query),
  ],
  listRefunds: ['GET /v1/refunds', PAGING, (stripe, query) => page(stripe, 'refunds', query)],
  listDisputes: ['GET /v1/disputes', PAGING, (stripe, query) => page(stripe, 'disputes', query)],
};

function nameOf({ method, path }) {
  const shape = `${method} ${path.replace(/^(\/v1\/\w+)\/\w+/, '$1/:id')}`;
  return Object.keys(ROUTES).find((name) => ROUTES[name][0] === shape);
}

/** Matches the requests of one of the calls in ROUTES. */
export const call = (name) => (request) => nameOf(request) === name;

export const rateLimited = () => answerTo(new ApiError(429, 'rate_limit'));

/** Stripe's API over an account: keys, idempotency, expansion and paging, with their traps. */
export class StripeSimulator extends StripeAccount {
  secretKey = newId('sk_test');
  webhookSecret = newId('whsec');
  /** The answers saved for idempotency keys. Clearing it is what 24 hours do. */
  saved = new Map();
  /** Every call that was let in, as `{name, key, fields, at}`. */
  calls = [];
  crashes = [];
  /** Whether `expand` is honoured. */
  expands = true;
  /** How many calls it takes in one second. The rest get a 429, which is not saved. */
  rateLimit = Infinity;
  /** A test lowers it, to reach a second page with few objects. */
  longestPage = 100;

  async start() {
    return Object.assign(this, await serveHttp((request) => this.answer(request)));
  }

  settings(url = this.url) {
    const keys = { secret_key: this.secretKey, webhook_secret: this.webhookSecret };
    return { ...keys, base_url: url, requests_per_second: 1000 };
  }

  callsTo(name) {
    return this.calls.filter((each) => each.name === name);
  }

  /** The next such calls end in a 500, which is saved for their keys like any other answer. */
  crash(name, { applied = false, count = 1 } = {}) {
    this.crashes.push({ name, applied, count });
  }

  /** The body and signature of an event about an object. */
  event(object, { secret = this.webhookSecret, at = Date.now() } = {}) {
    const data = { object: render(object, []) };
    const body = JSON.stringify({ id: newId('evt'), object: 'event', data }, null, 2);
    const time = Math.floor(at / 1000);
    const digest = createHmac('sha256', secret).update(`${time}.${body}`).digest('hex');
    return { body, signature: `t=${time},v1=${digest}` };
  }

  answer(request) {
    const { method, path, query, headers, text } = request;
    const given = headers.authorization?.replace('Bearer ', '');
    if (given !== this.secretKey) {
      return answerTo(new ApiError(401, undefined, { message: `Invalid API Key: ${given}` }));
    }
    const at = Date.now();
    if (this.calls.at(-this.rateLimit)?.at > at - 1000) return rateLimited();
    const name = nameOf(request);
    if (!name) return answerTo(new ApiError(404, undefined, { message: 'Unrecognized URL.' }));

    const { expand = {}, ...fields } = nested(method === 'GET' ? query : new URLSearchParams(text));
    const key = method === 'POST' ? headers['idempotency-key'] : undefined;
    this.calls.push({ name, key, fields, at });
    const param = Object.keys(fields).find((field) => !ROUTES[name][1].includes(field));
    if (param) return answerTo(new ApiError(400, 'parameter_unknown', { param }));

    const earlier = this.saved.get(key);
    if (earlier?.request === path + text) {
      const [status, body, savedHeaders] = earlier.answer;
      return [status, body, { ...savedHeaders, 'idempotent-replayed': 'true' }];
    }
    if (earlier) return answerTo(new ApiError(400, undefined, { type: 'idempotency_error' }));

    const paths = this.expands ? Object.values(expand) : [];
    const answer = this.execute(name, fields, path.split('/')[3], paths);
    if (key) this.saved.set(key, { request: path + text, answer });
    return answer;
  }

  execute(name, fields, id, expand) {
    const run = () => ROUTES[name][2](this, fields, id);
    const crash = this.crashes.find((each) => each.name === name && each.count > 0);
    try {
      if (!crash)
        return [200, JSON.stringify(render(run(), expand)), { 'request-id': newId('req') }];
      crash.count -= 1;
      if (crash.applied) run();
      return answerTo(new ApiError(500, undefined, { type: 'api_error' }));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return answerTo(error);
    }
  }
}

function answerTo({ status, error }) {
  return [status, JSON.stringify({ error: render(error, []) }), { 'request-id': newId('req') }];
}

/** `a[b]=c` as `{a: {b: 'c'}}`. */
function nested(parameters) {
  const fields = {};
  for (const [name, value] of parameters) {
    const [, outer, inner] = /^(\w+)(?:\[(\w+)\])?$/.exec(name);
    fields[outer] = inner === undefined ? value : { ...fields[outer], [inner]: value };
  }
  return fields;
}

/** An object with only the ids of those that it refers to, except along the paths in `expand`. */
function render(value, expand) {
  if (Array.isArray(value)) return value.map((each) => render(each, expand));
  if (typeof value !== 'object' || value === null) return value;
  const members = Object.entries(value).map(([name, member]) => {
    const paths = expand.map((path) => path.split('.')).filter(([first]) => first === name);
    if (EXPANDABLE.includes(name) && paths.length === 0) return [name, member?.id ?? null];
    const deeper = paths.map((path) => path.slice(1).join('.'));
    return [name, render(member, deeper)];
  });
  return Object.fromEntries(members);
}

/** Newest first, and ten to a page unless more are asked for. */
function page(stripe, list, { limit = 10, starting_after, created = {}, payment_intent }) {
  if (limit > 100) throw new ApiError(400, 'parameter_invalid_integer', { param: 'limit' });
  const { gte = 0, lt = Infinity } = created;
  const matching = stripe[list]
    .filter((each) => each.created >= gte && each.created < lt)
    .filter((each) => !payment_intent || each.payment_intent === payment_intent)
    .reverse();
  const rest = matching.slice(matching.findIndex(({ id }) => id === starting_after) + 1);
  const size = Math.min(limit, stripe.longestPage);
  return { object: 'list', data: rest.slice(0, size), has_more: rest.length > size };
}
