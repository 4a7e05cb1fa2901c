import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { idempotentFetch, memoryKeys } from '../../src/client/fetch/index.js';
import { askedPauseMs, pauseAfter, retryPolicy } from '../../src/client/fetch/retry-policy.js';
import { parseKey } from '../../src/idempotency/key.js';
import { errorOf, QUICK } from './support.js';

const URL = 'http://127.0.0.1/pay';
const askingFor = (value) => new Response('', { headers: { 'retry-after': value } });

/** A fetch whose requests go nowhere: they are noted, and answered with the statuses in turn. */
function scripted(statuses = [], options = {}) {
  const sent = [];
  const fetch = async (_url, { headers, body }) => {
    sent.push({
      key: headers['idempotency-key'],
      body: new TextDecoder().decode(body ?? undefined),
    });
    return new Response('{}', { status: statuses[sent.length - 1] ?? 200 });
  };
  return { sent, send: idempotentFetch({ fetch, retry: QUICK, keys: memoryKeys(), ...options }) };
}

test('pauses double up to their cap, with jitter, and on top of Retry-After', () => {
  const policy = retryPolicy();
  const pauses = (random) =>
    [1, 2, 3, 6, 7, 2000].map((n) => pauseAfter(n, undefined, policy, random));
  expect(pauses(1)).toEqual([250, 500, 1000, 8000, 8000, 8000]);
  expect(pauses(0)).toEqual([125, 250, 500, 4000, 4000, 4000]);
  expect(pauseAfter(1, askingFor('20'), policy, 0)).toBe(20_125);
  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  expect(Math.round(askedPauseMs(askingFor(tomorrow)) / 3_600_000)).toBe(24);
  expect(['soon', '-5', '1.2.3', ''].map((value) => askedPauseMs(askingFor(value)))).toEqual([
    0, 0, 0, 0,
  ]);
});

test('whatever the answers, an intent has one key, and no refusal hides an unclear try', async () => {
  const status = fc.constantFrom(200, 400, 401, 408, 409, 422, 429, 500, 503);
  const property = fc.asyncProperty(fc.array(status, { maxLength: 8 }), async (statuses) => {
    const { sent, send } = scripted(statuses, { retry: { ...QUICK, maxTries: 3 } });
    while (sent.length <= statuses.length) {
      const before = sent.length;
      const outcome = await send(URL, { method: 'POST', intent: 'pay' }).catch((error) => error);
      const seen = statuses.slice(before, sent.length);
      expect(seen.length).toBeLessThanOrEqual(3);
      if (!outcome.ok && seen.some((each) => each >= 500 || each === 408)) {
        expect(outcome.name).toBe('OutcomeUnknownError');
      }
    }
    expect(new Set(sent.map(({ key }) => key)).size).toBe(1);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a key is refused, or reaches the server as it was written', async () => {
  const odd = fc.string({
    unit: fc.constantFrom(' ', '"', '\\', ',', 'a', '\n', 'é'),
    maxLength: 4,
  });
  const property = fc.asyncProperty(odd, async (idempotencyKey) => {
    const { sent, send } = scripted();
    const outcome = await send(URL, { method: 'POST', idempotencyKey }).catch((error) => error);
    if (outcome.ok)
      expect(parseKey(new Headers({ key: sent[0].key }).get('key'))).toBe(idempotencyKey);
    else expect([outcome.name, sent]).toEqual(['TypeError', []]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

const failing = () => Promise.reject(new Error('The store is down.'));

test.each([
  [/needs an intent or an idempotencyKey/, {}, {}],
  [/not both/, { intent: 'a', headers: { 'Idempotency-Key': 'b' } }, {}],
  [/intent must be a string/, { intent: '' }, {}],
  [/needs a key store/, { intent: 'a' }, { keys: undefined }],
  [/store is down/, { intent: 'a' }, { keys: { claim: failing } }],
  [/the store's claim returns/, { intent: 'a' }, { keys: { claim: () => undefined } }],
  [/1 to 300/, { idempotencyKey: 'k'.repeat(301) }, {}],
  [/retry.maxTries must be a number/, { intent: 'a', retry: { maxTries: NaN } }, {}],
  [/not retries/, { intent: 'a', retry: { retries: 3 } }, {}],
])('nothing is sent without a kept key and a sound policy: %s', async (cause, init, options) => {
  const { sent, send } = scripted([], options);
  expect((await errorOf(send(URL, { method: 'POST', ...init }))).message).toMatch(cause);
  expect(sent).toEqual([]);
});

test('a Request is refused, and not sent without its body', async () => {
  const request = new Request(URL, { method: 'POST', body: 'card=tok_1' });
  await expect(scripted().send(request, { intent: 'pay' })).rejects.toThrow(/not a Request/);
});

test('every try of a form sends the same bytes', async () => {
  const { sent, send } = scripted([503]);
  const body = new FormData();
  body.set('card', 'tok_1');
  const { idempotencyKey } = await send(URL, { method: 'POST', body, intent: 'pay' });
  expect(sent).toEqual([{ key: idempotencyKey, body: expect.stringContaining('tok_1') }, sent[0]]);
});

test('an answer that breaks off half way is no answer', async () => {
  let requests = 0;
  const server = createServer((_request, response) => {
    response.writeHead(200, { 'content-length': 5 });
    if ((requests += 1) > 1) response.end('whole');
    else response.write('wh', () => response.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const url = `http://127.0.0.1:${server.address().port}`;
    expect(await (await idempotentFetch({ retry: QUICK })(url)).text()).toBe('whole');
  } finally {
    server.close().closeAllConnections();
  }
});
