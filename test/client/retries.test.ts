import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import {
  ApiError,
  KeyReusedError,
  memoryKeys,
  OutcomeUnknownError,
  Payonce,
} from '../../src/client/index.js';
import { createDatabase } from '../support/database.js';
import { eventually, signal, times } from '../support/eventually.js';
import {
  failAfterApplying,
  garbleAnswer,
  loseAnswer,
  loseRequest,
} from '../support/fault-proxy.js';
import { HANG_UP, SILENCE } from '../support/http-server.js';
import { useSystem } from '../support/system.js';
import { all, CHARGE, clientOf, errorOf, isPost, keysAt, QUICK } from './support.js';

const system = useSystem();
const order = { intent: 'order 1042' };
const withKeys = () => clientOf(system, { keys: memoryKeys() });

async function paidOnce(shop) {
  const { data } = await shop.read('/payments');
  expect(data).toHaveLength(1);
  await shop.reaches(data[0], 'completed');
  expect(shop.provider.book).toHaveLength(1);
  return data[0].id;
}

test('every kind of unclear answer is retried under one key, and pays once', async () => {
  const { shop, proxy, payonce } = await withKeys();
  const faults = [
    loseRequest,
    loseAnswer,
    failAfterApplying,
    garbleAnswer,
    () => [200, '<html>Sign in to this network</html>'],
    () => [408],
    () => [429, { code: 'rate_limited' }],
    () => [409, { code: 'request_in_progress', retryable: true }],
  ];
  for (const fault of faults) proxy.trap(isPost, fault);
  const payment = await payonce.payments.create(CHARGE, order);
  expect(proxy.requests).toHaveLength(faults.length + 1);
  expect(keysAt(proxy)).toEqual([payment.idempotency_key]);
  expect(await paidOnce(shop)).toBe(payment.id);
});

test('when three tries time out the key is kept, and pressing Pay again pays once', async () => {
  const { shop, proxy, payonce } = await withKeys();
  proxy.trap(isPost, (forward) => forward().then(() => SILENCE), Infinity);
  const retry = { maxTries: 3, timeoutMs: 200 };
  const error = await errorOf(payonce.payments.create(CHARGE, { ...order, retry }));
  expect(error).toBeInstanceOf(OutcomeUnknownError);
  expect(error.message).toMatch(/Try 3, the last, got no answer: it timed out/);

  proxy.traps = [];
  const payment = await payonce.payments.create(CHARGE, order);
  expect(keysAt(proxy)).toEqual([error.idempotencyKey]);
  expect(await paidOnce(shop)).toBe(payment.id);
});

test('a refusal after a lost try is not definite, and the late try is the only refund', async () => {
  const { shop, proxy, payonce } = await withKeys();
  shop.provider.onSend = (apply) => apply({ status: 'pending' });
  const payment = await shop.pay();
  let deliverLate;
  proxy.trap(isPost, (forward) => ((deliverLate = forward), HANG_UP));
  const refund = () => payonce.refunds.create(payment.id, { amount: 100 }, order);

  const error = await errorOf(refund());
  expect(error).toBeInstanceOf(OutcomeUnknownError);
  expect(error.requestId).toMatch(/^req_/);
  expect(await error.response.json()).toMatchObject({ code: 'not_refundable' });
  // The next call knows nothing of the lost try. Its refusal must not free the key either.
  expect(await errorOf(refund())).toMatchObject({ code: 'not_refundable' });

  await eventually(() => shop.provider.update(payment, { status: 'completed' }));
  await shop.reaches(payment, 'completed');
  const [status, late] = await deliverLate();
  expect([status, (await refund()).id]).toEqual([201, JSON.parse(late).id]);
  expect(await all(payonce.refunds.list(payment.id))).toHaveLength(1);
});

test('a 401 frees no key, and after a lost answer it leaves the outcome unknown', async () => {
  const { shop, proxy, payonce } = await withKeys();
  proxy.trap(isPost, loseAnswer);
  proxy.trap(isPost, () => [401, { code: 'unauthorized', detail: 'The key is revoked.' }], 2);
  const pay = () => payonce.payments.create(CHARGE, order);
  expect(await errorOf(pay())).toMatchObject({ name: 'OutcomeUnknownError' });
  expect(await errorOf(pay())).toMatchObject({ name: 'AuthenticationError' });
  expect((await pay()).id).toBe(await paidOnce(shop));
});

test('a refusal is definite when the only earlier try was throttled', async () => {
  const { proxy, payonce } = await withKeys();
  proxy.trap(isPost, () => [429]);
  const error = await errorOf(payonce.payments.create({ ...CHARGE, amount: 0 }, order));
  expect([error.code, proxy.requests.length]).toEqual(['invalid_request', 2]);
});

test('a Retry-After beyond the budget ends the call, and nothing is sent early', async () => {
  const { proxy, payonce } = await withKeys();
  proxy.trap(isPost, () => [429, {}, { 'retry-after': '3600' }]);
  const error = await errorOf(payonce.payments.create(CHARGE, order));
  expect([error.name, error.response.status]).toEqual(['OutcomeUnknownError', 429]);
  expect(proxy.requests).toHaveLength(1);
});

test('aborting a request that is on its way leaves the outcome unknown', async () => {
  const { shop, proxy, payonce } = await withKeys();
  const control = new AbortController();
  proxy.trap(isPost, (forward) => forward().then(() => (control.abort(), SILENCE)));
  const pay = (signal) => payonce.payments.create(CHARGE, { ...order, signal });
  expect(await errorOf(pay(control.signal))).toBeInstanceOf(OutcomeUnknownError);
  expect(await errorOf(pay(control.signal))).toBe(control.signal.reason);
  expect(proxy.requests).toHaveLength(1);
  expect((await pay()).id).toBe(await paidOnce(shop));
});

test('a redirect is not followed, since its GET would pass for the payment', async () => {
  const { proxy, payonce } = await withKeys();
  proxy.trap(isPost, () => [301, '', { location: '/payments' }]);
  const error = await errorOf(payonce.payments.create(CHARGE, order));
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 301, code: 'unexpected_answer' });
});

test('a success keeps the key, and other fields under the same intent pay nothing', async () => {
  const { shop, proxy, payonce } = await withKeys();
  const { id } = await payonce.payments.create(CHARGE, { ...order, waitSeconds: 30 });
  proxy.trap(isPost, loseRequest);
  const error = await errorOf(payonce.payments.create({ ...CHARGE, amount: 2000 }, order));
  expect(error).toBeInstanceOf(KeyReusedError);
  expect(error.resourceId).toBe(await paidOnce(shop));
  expect(await payonce.payments.create(CHARGE, order)).toMatchObject({ id, status: 'completed' });
});

test('an intent starts over only from a failure, and once however many callers ask', async () => {
  const { shop, payonce } = await withKeys();
  shop.provider.onSend = (apply) => apply({ status: 'declined' });
  const pay = () => payonce.payments.create(CHARGE, order);
  const failed = await payonce.payments.wait((await pay()).id);
  shop.provider.onSend = (apply) => apply();

  await payonce.startOver(order.intent, failed);
  const second = await pay();
  await payonce.startOver(order.intent, failed);
  for (const status of ['accepted', 'unknown', 'completed']) {
    await expect(payonce.startOver(order.intent, { ...second, status })).rejects.toThrow(/twice/);
  }
  await pay();
  expect((await all(payonce.payments.list())).map(({ id }) => id)).toEqual([second.id, failed.id]);
});

describe('with the key store in the docs', () => {
  const printed = (language, word) =>
    [...readFileSync('docs/client.md', 'utf8').matchAll(/```(\w+)\n(.*?)```/gs)].find(
      ([, name, code]) => name === language && code.includes(word),
    )[2];
  let database;
  beforeAll(async () => {
    database = await createDatabase('template0');
    system.onStop(() => database.drop());
    await database.query(printed('sql', 'intent_keys'));
  });

  /** A back end in a process of its own, which makes ten calls at once for one intent. */
  function backEnd(shop, proxy) {
    const program = `${printed('js', 'intent_keys')}
      import { Payonce } from 'payonce/client';
      const payonce = new Payonce({ url: '${proxy.url}', apiKey: '${shop.key}', keys });
      const intent = '주문 ${shop.id}';
      await keys.forget(intent, 'an older key');
      const pay = () => payonce.payments.create(${JSON.stringify(CHARGE)}, { intent });
      const payments = await Promise.all(Array.from({ length: 10 }, pay));
      console.log([...new Set(payments.map(({ id }) => id))].join());
      await pool.end();`;
    return spawn(process.execPath, ['--input-type=module', '--eval', program], {
      env: { SHOP_DATABASE_URL: database.url },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
  }

  test('a caller that is killed before it hears the answer pays once after its restart', async () => {
    const { shop, proxy } = await clientOf(system);
    const accepted = signal();
    proxy.trap(isPost, (forward) => forward().then(() => (accepted.fire(), SILENCE)), Infinity);
    const first = backEnd(shop, proxy);
    await accepted.fired;
    first.kill('SIGKILL');
    await once(first, 'close');

    proxy.traps = [];
    expect((await text(backEnd(shop, proxy).stdout)).trim()).toBe(await paidOnce(shop));
    expect(keysAt(proxy)).toHaveLength(1);
  });

  test('processes that race for one intent get one key', async () => {
    const { shop, proxy } = await clientOf(system);
    const outputs = await times(2, () => text(backEnd(shop, proxy).stdout));
    const id = await paidOnce(shop);
    expect(outputs).toEqual([`${id}\n`, `${id}\n`]);
  });
});

test('a call, a wait and the feed all outlast a server that is killed and started again', async () => {
  const { shop, proxy } = await clientOf(system);
  const retry = { ...QUICK, maxPauseMs: 200, maxTries: 1000 };
  const payonce = new Payonce({ url: proxy.url, apiKey: shop.key, retry });
  const impatient = { retry: { maxTries: 1 } };
  await system.admin.pause(shop.connection);
  const earlier = await shop.pay();
  const waited = payonce.payments.wait(earlier.id, impatient);
  const feed = payonce.events.feed({}, { ...impatient, follow: true, pollMs: 50 });
  const followed = feed.next();

  const killed = signal();
  proxy.trap(isPost, async (forward) => {
    await forward();
    await system.server.stop('SIGKILL').then(killed.fire);
    return HANG_UP;
  });
  const created = payonce.payments.create(CHARGE, { idempotencyKey: 'order-1043' });
  await killed.fired;
  proxy.targetUrl = (await system.spawn()).url;
  await system.admin.pause(shop.connection, false);

  const payment = await created;
  expect(await waited).toMatchObject({ id: earlier.id, status: 'completed' });
  expect((await followed).value.event.type).toBe('payment.completed');
  await shop.reaches(payment, 'completed');
  expect(shop.provider.book.map(({ id }) => id).sort()).toEqual([earlier.id, payment.id]);
});
