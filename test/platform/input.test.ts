import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { useSystem } from '../support/system.js';

const system = useSystem();
const ORDER = { amount: '1000', currency: 'USD' };
let shop;
beforeAll(async () => (shop = await system.shop()));

const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
const strings = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [index, 'v']));

test.each([
  [{ amount: 10.5 }, 'amount', /string of digits/],
  [{ amount: '1,000' }, 'amount', /string of digits/],
  [{ amount: 2 ** 53 }, 'amount', /string of digits/],
  [{ amount: '0' }, 'amount', /positive/],
  [{ amount: String(2n ** 256n) }, 'amount', /2\^256/],
  [{ amount: ['1'] }, 'amount', /whole number/],
  [{ amount: null }, 'amount', /required/],
  [{ currency: 'ETH' }, 'currency', /not one that the connection/],
  [{ amuont: 1 }, 'amuont', /not a known field/],
  [{ constructor: 1 }, 'constructor', /not a known field/],
  [{ reference: 'r'.repeat(256) }, 'reference', /255/],
  [{ reference: 'a\0b' }, 'reference', /U\+0000/],
  [{ source: { token: '\ud800' } }, 'source.token', /surrogate/],
  [{ source: { card: { number: '4242 4242 4242 4242' } } }, 'source.card.number', /token/],
  [{ source: nested(16) }, 'body', /16 deep/],
  [{ destination: {} }, 'destination', /not for a charge/],
  [{ metadata: strings(51) }, 'metadata', /50/],
  [{ metadata: { a: 'v'.repeat(501) } }, 'metadata', /500/],
  [{ metadata: { a: 1 } }, 'metadata', /strings/],
  [{ deadline: '2100-02-30T00:00:00Z' }, 'deadline', /RFC 3339/],
  [{ deadline: '2001-01-01T00:00:00Z' }, 'deadline', /future/],
  [{ connection: 'other' }, 'connection', /main/],
])('bad input %# is refused with its field and cause', async (fields, field, detail) => {
  const response = await shop
    .post('/payments', JSON.stringify({ ...ORDER, ...fields }))
    .expect(400);
  expect(response.headers['content-type']).toMatch(/^application\/problem\+json/);
  expect(response.body).toMatchObject({
    code: 'invalid_request',
    retryable: false,
    request_id: response.headers['request-id'],
    errors: [{ field, detail: expect.stringMatching(detail) }],
  });
});

test('input at each limit is accepted', async () => {
  const fields = {
    reference: '🧾'.repeat(255),
    metadata: { ...strings(49), a: '한'.repeat(500) },
    source: nested(15),
  };
  expect(await shop.paid(fields)).toMatchObject(fields);
});

test("users' text comes back as it was sent", async () => {
  const text = `'); DROP TABLE operations; -- "\\{a,b} NULL <b> 강남 🧾\r\n`;
  const metadata = JSON.parse('{"__proto__": "a", "constructor": "b", "toJSON": "c"}');
  const payment = await shop.paid({
    reference: text,
    customer: 'NULL',
    metadata,
    source: { text },
  });
  expect(payment).toMatchObject({ reference: text, customer: 'NULL', source: { text } });
  expect(JSON.stringify(payment.metadata)).toBe(JSON.stringify(metadata));
  expect((await shop.read('/payments', { reference: text })).data).toEqual([payment]);
});

test.each([2n ** 53n + 1n, 10n ** 24n, 2n ** 256n - 1n])(
  '%s is exact in the API and at the rail',
  async (amount) => {
    const payment = await shop.paid({ amount: String(amount) });
    expect([payment.amount, shop.provider.effects(payment)[0].amount]).toEqual([
      String(amount),
      String(amount),
    ]);
  },
);

test('a body that cannot be read is refused with the cause', async () => {
  const raw = (bytes) => shop.post('/payments', bytes).serialize(() => bytes);
  const answers = await Promise.all([
    shop.post('/payments', '{"amount": '),
    shop.post('/payments', '[]'),
    shop.post('/payments', '['.repeat(30_000) + ']'.repeat(30_000)),
    raw(Buffer.from('{"reference": "\xff"}', 'latin1')),
    shop.post('/payments', 'amount=1').type('form'),
    shop.post('/payments', { ...ORDER, source: { padding: 'x'.repeat(65_536) } }),
    raw(gzipSync(' '.repeat(10_000_000))).set('Content-Encoding', 'gzip'),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([400, 400, 400, 400, 415, 413, 413]);
  expect(answers[3].body.detail).toMatch(/UTF-8/);
});

test.each([
  ['/payments?limit=101', 400],
  ['/payments?cursor=nonsense', 400],
  ['/payments?reference=', 400],
  ['/payments?reference=a&reference=b', 400],
  ['/payments?reference=%00', 400],
  ['/payments?merchant_id=x', 400],
  ['/payments?from=yesterday', 400],
  ['/payments?from=1900-01-01T00:00:00Z&to=9999-12-31T00:00:00Z', 200],
  ['/payments/%00', 404],
  ['/payments/%E0%A4%A', 400],
  ['/nowhere', 404],
])('GET %s is a %i', async (path, status) => {
  const { body, headers } = await shop.get(path).expect(status);
  expect(body.request_id).toBe(status === 200 ? undefined : headers['request-id']);
});

test('no body causes a 500', async () => {
  const fields = [
    'amount',
    'currency',
    'kind',
    'reference',
    'connection',
    'source',
    'destination',
    'metadata',
    'deadline',
  ];
  const changes = fc.dictionary(
    fc.constantFrom(...fields),
    fc.jsonValue({ stringUnit: 'binary', maxDepth: 3 }),
    { maxKeys: 2 },
  );
  const answers = fc
    .sample(changes, { seed: 1, numRuns: 150 })
    .map((change) => shop.post('/payments', { ...ORDER, ...change }));
  const statuses = (await Promise.all(answers)).map(({ status }) => status);
  expect(statuses.filter((status) => status >= 500)).toEqual([]);
});

test('a request whose caller hangs up is never taken for one with no body', async () => {
  // A key that is new must be looked up, and by then the connection has closed.
  const admin = await system.operator('admin');
  const path = `/admin/connections/${(await system.shop()).connection.id}`;
  const body = '{"paused":true}';
  const socket = connect(new URL(system.url).port, '127.0.0.1').resume();
  socket.end(
    `PATCH ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${admin.key}\r\n` +
      `Idempotency-Key: pause\r\nContent-Type: application/json\r\n` +
      `Content-Length: ${body.length}\r\n\r\n${body}`,
  );
  await once(socket, 'close');
  await admin.read(path);

  const retry = await admin.patch(path, { paused: true }).set('Idempotency-Key', 'pause');
  expect([retry.status, retry.body.paused]).toEqual([200, true]);
});
