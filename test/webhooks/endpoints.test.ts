import { times } from '../support/eventually.js';
import { addReceiver, WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { attemptsOf, eventOfPayment, LONG_AGO, shopWithReceiver } from './support.js';

const system = useSystem({ env: WEBHOOK_ENV });
const test = it.concurrent;

test('a secret is shown once, and neither it nor the URL leaks', async () => {
  const { shop, receiver } = await shopWithReceiver(system, () => [500]);
  const request = { url: `${receiver.url}/hook?token=hush-hush` };
  const created = await shop.post('/webhook-endpoints', request, 'once').expect(201);
  const again = await shop.post('/webhook-endpoints', request, 'once').expect(201);
  const { id, secret } = created.body;
  await attemptsOf(shop, await eventOfPayment(shop), 6);

  expect(secret).toMatch(/^whsec_[A-Za-z0-9+/]{43}=$/);
  expect(again.text).toBe(created.text);
  expect(receiver.requests.map(({ url }) => url)).toContain('/hook?token=hush-hush');
  const stored = await system.database.query(
    'SELECT w::text FROM webhook_endpoints w UNION ALL SELECT k::text FROM idempotency_keys k',
  );
  const listed = await shop.read('/webhook-endpoints');
  expect(JSON.stringify([stored, listed])).not.toContain(secret.slice(6));
  const operators = await system.admin.read(`/admin/webhook-endpoints/${id}`);
  expect(JSON.stringify(operators) + system.server.stdout).not.toContain('hush-hush');
});

test("another merchant's endpoints and events do not exist", async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const { shop: other, receiver: others } = await shopWithReceiver(system);
  const event = await eventOfPayment(shop);

  const answers = await Promise.all([
    other.get(receiver.path),
    other.get(`${receiver.path}/failures`),
    other.patch(receiver.path, { enabled: false }),
    other.call('delete', receiver.path),
    other.post(`${receiver.path}/rotate-secret`),
    other.post(`${receiver.path}/recover`, { since: LONG_AGO }),
    other.get(`/events/${event.id}`),
    other.get(`/events/${event.id}/attempts`),
    other.post(`/events/${event.id}/replay`),
    shop.post(`/events/${event.id}/replay`, { endpoint_id: others.id }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 404));
  expect((await other.read('/events', { payment_id: event.data.id })).data).toEqual([]);
  expect((await other.read('/webhook-endpoints')).data).toMatchObject([{ id: others.id }]);
});

test('bad input is refused, with the field that is wrong', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const { url, path } = receiver;
  const create = (body) => shop.post('/webhook-endpoints', body);
  const refusals = [
    ['url', create({})],
    ['url', create({ url: url.replace('http', 'ftp') })],
    ['url', create({ url: url.replace('//', '//user:password@') })],
    ['event_types', create({ url, event_types: [] })],
    ['event_types', create({ url, event_types: ['payment.succeeded'] })],
    ['event_types', create({ url, event_types: 'payment.completed' })],
    ['enabled', shop.patch(path, { enabled: 'no' })],
    ['recover', shop.patch(path, { recover: true })],
    ['since', shop.post(`${path}/recover`, { since: 'yesterday' })],
    ['since', shop.post(`${path}/recover`, { since: '2999-01-01T00:00:00Z' })],
    ['after', shop.get('/events', { after: '9999999999999999999' })],
    ['after', shop.get('/events?after=1&after=2')],
    ['cursor', shop.get('/events', { after: '', cursor: '1' })],
  ];
  for (const [field, request] of refusals) {
    expect(await request).toMatchObject({ status: 400, body: { errors: [{ field }] } });
  }
});

test('a new URL and new types hold for the next event', async () => {
  const { shop, receiver: old } = await shopWithReceiver(system);
  const moved = await addReceiver(system, await system.merchant());
  moved.secret = old.secret;
  await shop.patch(old.path, { url: moved.url, event_types: ['refund.completed'] }).expect(200);
  const refund = await shop.refund(await shop.paid(), '1');

  await moved.gets('refund.completed', refund);
  expect([old.requests.length, moved.requests.length]).toEqual([0, 1]);
});

test('requests that race cannot pass the limit on endpoints', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  await system.database.query(
    `INSERT INTO webhook_endpoints (id, merchant_id, url, event_types, sealed_secret, active_since, created_at)
     SELECT id || n, merchant_id, url, event_types, sealed_secret, active_since, created_at
     FROM webhook_endpoints, generate_series(1, 30) n WHERE id = $1`,
    [receiver.id],
  );
  const answers = await times(5, () => shop.post('/webhook-endpoints', { url: receiver.url }));

  expect(answers.filter(({ status }) => status === 201)).toHaveLength(1);
  expect(answers.filter(({ body }) => body.code === 'limit_exceeded')).toHaveLength(4);
});

test("an operator's replay needs the role and a reason, and is on record", async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const event = await eventOfPayment(shop);
  const [viewer, operator] = [
    await system.operator('viewer'),
    await system.operator('operator', 'ops'),
  ];
  const path = `/admin/events/${event.id}/replay`;
  const reason = 'The shop lost it.';
  await viewer.post(path, { reason }).expect(403);
  await viewer.post(`/admin${receiver.path}/recover`, { reason, since: LONG_AGO }).expect(403);
  await viewer.patch(`/admin${receiver.path}`, { reason, enabled: false }).expect(403);
  await operator.post(path, {}).expect(400);
  await times(3, () => operator.post(path, { reason }, 'one replay').expect(200));

  const triggers = (await attemptsOf(shop, event, 2)).map(({ trigger }) => trigger);
  expect(triggers.sort()).toEqual(['event', 'replay']);
  expect(receiver.events).toEqual([event, event]);
  expect(await system.admin.timeline(event.data)).toContainEqual(
    expect.objectContaining({ kind: 'manual', action: 'replay', actor: 'ops', reason }),
  );
  const { data: audit } = await system.admin.read('/admin/audit', { resource_id: event.id });
  expect(audit).toMatchObject([{ action: 'events.replay', actor: 'ops', reason }]);
});

test('a replay with nowhere to go says so', async () => {
  const shop = await system.shop();
  const event = await eventOfPayment(shop);
  await addReceiver(system, shop, { event_types: ['refund.failed'] });

  const { body } = await shop.post(`/events/${event.id}/replay`).expect(409);
  expect(body.code).toBe('no_endpoint');
});
