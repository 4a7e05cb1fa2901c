import { once } from 'node:events';
import { createServer } from 'node:http';
import { times } from '../support/eventually.js';
import { HANG_UP, SILENCE } from '../support/http-server.js';
import { addReceiver, Receiver, verifies, WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { attemptsOf, drained, eventOfPayment, idsOf, shopWithReceiver } from './support.js';

const system = useSystem({
  env: { ...WEBHOOK_ENV, PAYONCE_WEBHOOK_TIMEOUT: '4s', PAYONCE_DB_POOL: '2' },
});
const test = it.concurrent;

/** An endpoint that answers 200, and then writes whatever `write` does. */
async function streamingEndpoint(shop, write) {
  const server = createServer((_request, response) => write(response.writeHead(200)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  system.onStop(() => server.close().closeAllConnections());
  await shop.create('/webhook-endpoints', { url: `http://127.0.0.1:${server.address().port}` });
}

test('an outcome arrives once, signed, as the API shows it', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const payment = await shop.paid();
  const event = await receiver.gets('payment.completed', payment);
  await drained(system, receiver);

  const [request] = await receiver.hasHad(1);
  expect(event).toEqual({
    id: request.headers['webhook-id'],
    type: 'payment.completed',
    timestamp: payment.updated_at,
    data: payment,
  });
  expect(request.headers['content-type']).toBe('application/json');
  expect((await shop.get(`/events/${event.id}`)).text).toBe(request.text);
});

test('an endpoint gets only the types it asked for, and only of its own merchant', async () => {
  const { shop, receiver: everything } = await shopWithReceiver(system);
  const refundsOnly = await addReceiver(system, shop, { event_types: ['refund.completed'] });
  const { receiver: stranger } = await shopWithReceiver(system);
  const refund = await shop.reaches(await shop.refund(await shop.paid(), '100'), 'completed');
  await Promise.all([everything, refundsOnly, stranger].map((each) => drained(system, each)));

  expect(everything.events).toHaveLength(2);
  expect(refundsOnly.events).toMatchObject([{ type: 'refund.completed', data: { id: refund.id } }]);
  expect(stranger.requests).toEqual([]);
});

test('Korean and emoji verify, as the same bytes, on first send, retry and replay', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  receiver.onRequest = () => [receiver.requests.length === 1 ? 500 : 200];
  const metadata = { 매장: '강남점 🧾👩‍👩‍👧', separators: '\u2028\u2029"\\' };
  const event = await eventOfPayment(shop, { metadata });
  await attemptsOf(shop, event, 2);
  await shop.post(`/events/${event.id}/replay`).expect(200);

  const requests = await receiver.hasHad(3);
  expect(requests.map(({ verified }) => verified)).toEqual([true, true, true]);
  expect(new Set(requests.map(({ text }) => text)).size).toBe(1);
  expect(requests[2].event.data.metadata).toEqual(metadata);
  expect((await shop.read('/events')).data).toEqual([event]);
});

test("a replay's stored answer is encrypted, since an event can hold a buyer's secret", async () => {
  const { shop } = await shopWithReceiver(system);
  const event = await eventOfPayment(shop);
  const first = await shop.post(`/events/${event.id}/replay`, {}, 'again').expect(200);
  await shop.post(`/events/${event.id}/replay`, {}, 'again').expect(200, first.body);

  const sql = 'SELECT response FROM idempotency_keys WHERE resource_id = $1';
  expect(await system.database.query(sql, [event.id])).toEqual([
    { response: expect.not.stringContaining(event.data.id) },
  ]);
});

test('each attempt is a record of its own, and a line in the timeline', async () => {
  const answers = [HANG_UP, [503, `down\0${'x'.repeat(5000)}`], [202, 'thanks']];
  const { shop, receiver } = await shopWithReceiver(system, () => answers.shift());
  const event = await eventOfPayment(shop);

  const attempts = await attemptsOf(shop, event, 3);
  expect(attempts).toMatchObject([
    { number: 1, delivered: false, status: null, error: expect.stringContaining('broke off') },
    { number: 2, delivered: false, status: 503, response: `down\uFFFD${'x'.repeat(495)}` },
    { number: 3, delivered: true, status: 202, response: 'thanks', next_attempt_at: null },
  ]);
  expect(attempts[0]).toMatchObject({ at: expect.any(String), duration_ms: expect.any(Number) });
  const entries = (await system.admin.timeline(event.data)).filter(
    ({ kind }) => kind === 'webhook',
  );
  expect(entries).toMatchObject(
    attempts.map(({ id }) => ({ attempt_id: id, event_id: event.id, endpoint_id: receiver.id })),
  );
  expect((await shop.read(`${receiver.path}/failures`)).data).toEqual([attempts[1], attempts[0]]);
  expect((await system.admin.get('/metrics')).text).toMatch(
    /payonce_webhook_attempts_total\{result="retrying"\} [1-9]/,
  );
});

test("search finds a payment by an event's or attempt's id, and an operator sees its events", async () => {
  const { shop } = await shopWithReceiver(system);
  const event = await eventOfPayment(shop);
  const attempts = await attemptsOf(shop, event, 1);

  const read = async (path, query) => (await system.admin.read(`/admin${path}`, query)).data;
  for (const { id } of [event, ...attempts]) {
    expect(await read('/search', { q: id })).toMatchObject([{ payment_id: event.data.id }]);
  }
  expect(await read(`/payments/${event.data.id}/events`)).toEqual([event]);
  expect(await read(`/events/${event.id}/attempts`)).toEqual(attempts);
});

test('a redirect is a failure, and is not followed', async () => {
  const elsewhere = await new Receiver().start();
  system.onStop(() => elsewhere.stop());
  const { shop } = await shopWithReceiver(system, () => [307, '', { location: elsewhere.url }]);

  const attempts = await attemptsOf(shop, await eventOfPayment(shop), 3);
  expect(attempts[2]).toMatchObject({ delivered: false, status: 307, next_attempt_at: null });
  expect(elsewhere.requests).toEqual([]);
});

test('Retry-After puts the next attempt off', async () => {
  const { shop, receiver } = await shopWithReceiver(system, () => [
    429,
    '',
    { 'retry-after': 600 },
  ]);
  const [attempt] = await attemptsOf(shop, await eventOfPayment(shop), 1);

  const earliest = Date.parse(attempt.at) + 600_000;
  expect(Date.parse(attempt.next_attempt_at)).toBeGreaterThanOrEqual(earliest);
  const sql = 'SELECT due_at FROM outbox WHERE lane = $1';
  const [job] = await system.database.query(sql, [`webhook/${receiver.id}`]);
  expect(job.due_at.getTime()).toBeGreaterThan(earliest - 60_000);
});

test('an endpoint that never answers is given up on, and tried again', async () => {
  const answers = [SILENCE, [200]];
  const { shop } = await shopWithReceiver(system, () => answers.shift());

  expect(await attemptsOf(shop, await eventOfPayment(shop), 2)).toMatchObject([
    { delivered: false, error: 'No answer came in time.' },
    { delivered: true },
  ]);
});

test('an endless answer is cut off after its start', async () => {
  const shop = await system.shop();
  let written = 0;
  await streamingEndpoint(shop, (response) => {
    const write = () => {
      written += 65_536;
      response.write('x'.repeat(65_536));
    };
    response.on('drain', write);
    write();
  });

  const [attempt] = await attemptsOf(shop, await eventOfPayment(shop), 1);
  expect(attempt).toMatchObject({ delivered: true, response: 'x'.repeat(500) });
  // This is more than the sockets' own buffers can hold.
  expect(written).toBeLessThan(32 * 1024 * 1024);
});

test('an answer that stalls after its status still counts, and ends', async () => {
  const shop = await system.shop();
  await streamingEndpoint(shop, (response) => response.write('wait'));

  const attempts = await attemptsOf(shop, await eventOfPayment(shop), 1);
  expect(attempts).toMatchObject([{ delivered: true, response: 'wait' }]);
});

test('after a rotation both secrets sign, until the old one expires', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const { body: rotated } = await shop.post(`${receiver.path}/rotate-secret`).expect(200);
  const hoursLeft = (Date.parse(rotated.previous_secret_expires_at) - Date.now()) / 3_600_000;
  expect(hoursLeft).toBeCloseTo(24, 0);
  await shop.paid();
  await receiver.hasHad(1);
  await system.database.query(
    `UPDATE webhook_endpoints SET previous_secret_expires_at = now() - interval '1 s' WHERE id = $1`,
    [receiver.id],
  );
  await shop.paid();

  const requests = await receiver.hasHad(2);
  expect(requests.map((request) => verifies(request, receiver.secret))).toEqual([true, false]);
  expect(requests.map((request) => verifies(request, rotated.secret))).toEqual([true, true]);
});

test('an attempt is recorded even if its worker lost the lease meanwhile', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  receiver.onRequest = async () => {
    await system.database.query(`UPDATE outbox SET lease = 'another' WHERE lane = $1`, [
      `webhook/${receiver.id}`,
    ]);
    return [200];
  };
  const event = await eventOfPayment(shop);

  expect(await attemptsOf(shop, event, 1)).toMatchObject([{ delivered: true }]);
  await drained(system, receiver);
  await receiver.hasHad(1);
});

test('a burst reaches two endpoints once each', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const second = await addReceiver(system, shop);
  const payments = await times(40, () => shop.pay());

  for (const each of [receiver, second]) {
    await each.hasHad(40);
    await drained(system, each);
    expect(idsOf(each.events.map(({ data }) => data))).toEqual(idsOf(payments));
  }
});
