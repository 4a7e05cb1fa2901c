import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inspect } from 'node:util';
import {
  Payonce,
  StillPendingError,
  verifyWebhook,
  WebhookSignatureError,
} from '../../src/client/index.js';
import { STATUSES } from '../../src/payments/machine/statuses.js';
import { FAILURE_CODES } from '../../src/rails/failure.js';
import { settle } from '../accounting/books.js';
import { eventually, times } from '../support/eventually.js';
import { addReceiver, WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { all, CHARGE, clientOf, errorOf } from './support.js';

const system = useSystem({ env: WEBHOOK_ENV });
const keyed = (idempotencyKey) => ({ idempotencyKey, waitSeconds: 30 });

/** What tsc says of a module in a project of its own, which has the built package installed. */
function compile(source) {
  const folder = mkdtempSync(join(tmpdir(), 'payonce-consumer-'));
  system.onStop(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(resolve('.'), join(folder, 'node_modules/payonce'));
  writeFileSync(join(folder, 'shop.mts'), source);
  const flags = '--noEmit --strict --module nodenext --skipDefaultLibCheck shop.mts'.split(' ');
  const tsc = [resolve('node_modules/typescript/bin/tsc'), ...flags];
  return new Promise((done) =>
    execFile(process.execPath, tsc, { cwd: folder }, (error, stdout) => done(stdout || error)),
  );
}

test('it calls every merchant route, and the real answers have exactly the shipped types', async () => {
  const { shop, proxy, payonce } = await clientOf(system);
  const { payments, refunds, events, webhookEndpoints: endpoints, settlements } = payonce;
  const receiver = await addReceiver(system, shop);
  receiver.onRequest = () => [receiver.requests.length === 1 ? 500 : 200];
  const paid = await payments.create({ amount: 10n ** 24n, currency: 'usd' }, keyed('a'));
  expect(paid).toMatchObject({ status: 'completed', amount: `1${'0'.repeat(24)}` });
  const refund = await refunds.create(paid.id, { amount: 1 }, keyed('b'));
  shop.provider.onSend = (apply) => apply({ status: 'declined' });
  const failed = await payments.create(CHARGE, keyed('c'));
  await system.admin.pause(shop.connection);
  const canceled = await payments.cancel((await shop.pay()).id);
  expect([refund, failed, canceled].map(({ status }) => status)).toEqual([
    'completed',
    'failed',
    'canceled',
  ]);

  const { id: settled } = await settle(system.admin, shop);
  // The proxy reads answers as text, which drops the byte order mark.
  const direct = new Payonce({ url: system.url, apiKey: shop.key });
  const csv = Buffer.from(await direct.settlements.csv(settled)).toString();
  expect(csv).toMatch(/^\uFEFFdate,type,/);
  const made = await endpoints.create({ url: receiver.url, event_types: ['refund.failed'] });
  const failure = await eventually(async () => {
    const [first] = await all(endpoints.failures(receiver.id));
    expect(first).toMatchObject({ status: 500 });
    return first;
  });
  const replay = await events.replay(failure.event_id, { endpoint_id: made.id });
  const { endpoint_ids, ...replayed } = replay;
  expect(endpoint_ids).toEqual([made.id]);

  const answers = {
    Payment: [canceled, await payments.get(failed.id), ...(await all(payments.list()))],
    Refund: [await refunds.get(refund.id), ...(await all(refunds.list(paid.id)))],
    PayonceEvent: [replayed, await events.get(replayed.id), ...(await all(events.list()))],
    DeliveryAttempt: [failure, ...(await all(events.attempts(replayed.id)))],
    Balance: await all(payonce.balances.list()),
    Settlement: await all(settlements.list({ currency: 'USD' })),
    SettlementWithLines: [await settlements.get(settled)],
    WebhookEndpointWithSecret: [made, await endpoints.rotateSecret(made.id)],
    WebhookEndpoint: [
      await endpoints.get(made.id),
      await endpoints.recover(made.id, { since: new Date(0) }),
      await endpoints.update(made.id, { enabled: false }),
      ...(await all(endpoints.list())),
    ],
  };
  expect(await endpoints.delete(made.id)).toEqual({ id: made.id, deleted: true });

  const { paths } = await shop.read('/openapi.json');
  const routes = Object.entries(paths)
    .filter(([path]) => !/^\/(admin|health|metrics|notices)/.test(path))
    .flatMap(([path, methods]) => Object.keys(methods).map((method) => `${method} ${path}`));
  const called = proxy.requests.map(
    ({ method, path }) => `${method.toLowerCase()} ${path.replace(/[a-z]+_\w+/, '{id}')}`,
  );
  expect(new Set(called)).toEqual(new Set(routes));

  const { errors } = await errorOf(endpoints.create({ url: receiver.url, event_types: [] }));
  const names = {
    Status: STATUSES,
    FailureCode: FAILURE_CODES,
    EventType: errors[0].detail.match(/\w+\.\w+/g),
  };
  const asFields = (list) => JSON.stringify(Object.fromEntries(list.map((name) => [name, 0])));
  const source = [
    `import * as P from 'payonce/client';`,
    `import { idempotentFetch } from 'payonce/client/fetch';`,
    `const payonce = new P.Payonce({ url: '', apiKey: '' });`,
    `(await idempotentFetch()('/', { intent: 'a' })).idempotencyKey satisfies string;`,
    `for await (const e of payonce.events.list()) if (e.type === 'refund.failed') e.data.payment_id;`,
    `// @ts-expect-error A payment needs a key or an intent.`,
    `await payonce.payments.create({ amount: 1, currency: 'USD' }, {});`,
    ...Object.entries(answers).map(
      ([type, values]) =>
        `(${JSON.stringify(values, null, 1)}) satisfies [P.${type}, ...P.${type}[]];`,
    ),
    ...Object.entries(names).map(
      ([type, list]) => `(${asFields(list)}) satisfies Record<P.${type}, 0>;`,
    ),
  ];
  expect(await compile(source.join('\n'))).toBeNull();
});

test('a refusal has the class of its kind and its request id, and is not retried', async () => {
  const { shop, proxy, payonce } = await clientOf(system);
  const held = await shop.paid({ reference: 'order-1' });
  const pay = (fields) => payonce.payments.create({ ...CHARGE, ...fields }, keyed('a'));
  const calls = [
    pay({ amount: 10.5 }),
    pay({ reference: 'order-1' }),
    pay({ kind: 'payout' }),
    payonce.payments.cancel(held.id),
    payonce.payments.get(`pay_${'0'.repeat(32)}`),
    new Payonce({ url: proxy.url, apiKey: 'wrong' }).balances.list().page(),
  ];
  const requestId = expect.stringMatching(/^req_/);
  expect(await Promise.all(calls.map(errorOf))).toMatchObject([
    { name: 'InvalidRequestError', requestId, errors: [{ field: 'amount' }] },
    { name: 'DuplicateReferenceError', requestId, resourceId: held.id },
    { name: 'LimitExceededError', requestId, problem: { limit: 'daily_total' } },
    { name: 'ConflictError', requestId, code: 'not_cancelable' },
    { name: 'NotFoundError', requestId, status: 404 },
    {
      name: 'AuthenticationError',
      requestId,
      message: expect.stringMatching(/unknown or revoked/),
    },
  ]);
  expect(proxy.requests).toHaveLength(calls.length);
});

test('bad input is named before anything is sent, and the API key is never shown', async () => {
  const { shop, proxy, payonce } = await clientOf(system);
  const { payments } = payonce;
  for (const [call, cause] of [
    [() => payments.create(CHARGE), /needs an intent or an idempotencyKey/],
    [() => payments.create({ ...CHARGE, deadline: new Date('?') }, keyed('a')), /deadline is not/],
    [() => payments.create(CHARGE, { ...keyed('a'), waitSeconds: 31 }), /waitSeconds/],
    [() => payments.list({ from: new Date('?') }).page(), /from is not/],
    ...['', '..', 'a/b', undefined].map((id) => [() => payments.get(id), /An id must be/]),
  ]) {
    await expect(call()).rejects.toThrow(cause);
  }
  expect(proxy.requests).toEqual([]);
  expect(() => new Payonce({ url: 'localhost:3000', apiKey: shop.key })).toThrow(/url must be/);
  expect(() => new Payonce({ url: proxy.url })).toThrow(/apiKey must be/);
  expect(inspect(payonce, { depth: 9, showHidden: true })).not.toContain(shop.key);
});

test('a list goes through every page, and the feed can go on from any cursor without a gap', async () => {
  const { shop, payonce } = await clientOf(system);
  const customer = 'a&b=c 고객';
  const made = await times(5, () => shop.paid({ customer }));
  await shop.paid();
  const listed = await all(payonce.payments.list({ customer, limit: 2, from: new Date(0) }));
  expect(listed.map(({ id }) => id)).toEqual(
    made
      .map(({ id }) => id)
      .sort()
      .reverse(),
  );

  await eventually(async () => expect(await all(payonce.events.feed())).toHaveLength(6));
  const entries = await all(payonce.events.feed({ limit: 4 }));
  const resumed = entries.map(({ cursor }) => all(payonce.events.feed({ after: cursor })));
  expect((await Promise.all(resumed)).map(({ length }) => length)).toEqual([6, 6, 6, 2, 2, 0]);

  const control = new AbortController();
  const options = { follow: true, pollMs: 20, signal: control.signal };
  const feed = payonce.events.feed({ after: entries[5].cursor }, options);
  const [next, later] = await Promise.all([feed.next(), shop.paid()]);
  expect(next.value.event.data.id).toBe(later.id);
  const end = feed.next();
  control.abort();
  expect((await end).done).toBe(true);
});

test('a wait ends for the buyer or at the outcome, and running out is not a failure', async () => {
  const { shop, payonce } = await clientOf(system);
  const next_action = { type: 'redirect', url: 'https://bank.example/approve' };
  shop.provider.onSend = (apply) => apply({ status: 'pending', next_action });
  const { id } = await shop.pay();
  expect(await payonce.payments.wait(id)).toMatchObject({ status: 'processing', next_action });

  await eventually(async () => {
    const error = await errorOf(payonce.payments.wait(id, { until: 'final', timeoutMs: 300 }));
    expect(error).toBeInstanceOf(StillPendingError);
    expect(error.latest).toMatchObject({ id, status: 'processing' });
  });
  const final = payonce.payments.wait(id, { until: 'final' });
  shop.provider.update({ id }, { status: 'completed', next_action: undefined });
  expect(await final).toMatchObject({ status: 'completed' });
});

test('a webhook verifies only as it was sent, and under its own secret', async () => {
  const { shop } = await clientOf(system);
  const receiver = await addReceiver(system, shop);
  const event = await receiver.gets('payment.completed', await shop.pay({ customer: '고객 🧾' }));
  const [{ text, headers }, { secret }] = [receiver.requests[0], receiver];
  expect(verifyWebhook(Buffer.from(text), headers, secret)).toEqual(event);
  expect(verifyWebhook(text, new Headers(headers), secret)).toEqual(event);

  for (const forged of [
    [text.replace('"1000"', '"9000"'), headers, secret],
    [text, {}, secret],
    [text, { ...headers, 'webhook-timestamp': '1' }, secret],
    [text, headers, `whsec_${btoa('another secret')}`],
  ]) {
    expect(() => verifyWebhook(...forged)).toThrow(WebhookSignatureError);
  }
  expect(() => verifyWebhook(event, headers, secret)).toThrow(/before any JSON parser/);
  expect(() => verifyWebhook(text, headers, undefined)).toThrow(/starts with whsec_/);
});
