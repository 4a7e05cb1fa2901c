import { eventually, signal, times } from '../support/eventually.js';
import { SILENCE } from '../support/http-server.js';
import { addReceiver, WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import {
  attemptsOf,
  drained,
  eventOfPayment,
  healthBecomes,
  idsOf,
  LONG_AGO,
  shopWithReceiver,
} from './support.js';

const system = useSystem({ env: { ...WEBHOOK_ENV, PAYONCE_WEBHOOK_TIMEOUT: '5m' } });
const test = it.concurrent;

const OK = () => [200];
const DOWN = () => [500];
const IN_AN_HOUR = () => [503, '', { 'retry-after': 3600 }];

const casesOf = (shop) => system.admin.openCases({ merchant_id: shop.id });

function eventIds(shop) {
  return system.database
    .query('SELECT id FROM events WHERE merchant_id = $1', [shop.id])
    .then(idsOf);
}

async function staysEnabled(shop, receiver) {
  await drained(system, receiver);
  expect(await shop.read(receiver.path)).toMatchObject({ enabled: true, health: { missed: 1 } });
}

/** Gives an endpoint a past: it was made a month ago, and had this attempt some days ago. */
async function attemptedDaysAgo(shop, endpoint, days, { delivered, eventId = 'evt_earlier' }) {
  const id = `del_${(Date.now() - days * 86_400_000).toString(16).padStart(12, '0').padEnd(32, '0')}`;
  await system.database.query(
    `WITH aged AS (UPDATE webhook_endpoints SET active_since = now() - interval '30 d' WHERE id = $4)
     INSERT INTO delivery_attempts (event_id, merchant_id, id, endpoint_id, delivered, trigger, number, duration_ms)
     VALUES ($1, $2, $3, $4, $5, 'event', 1, 0)`,
    [eventId, shop.id, id, endpoint.id, delivered],
  );
}

test("dead and hanging endpoints hold up neither payments nor the merchant's healthy one", async () => {
  const { shop, receiver: hanging } = await shopWithReceiver(system, () => SILENCE);
  const dead = Object.assign(await addReceiver(system, shop), { onRequest: DOWN });
  const healthy = await addReceiver(system, shop);
  await times(20, () => shop.paid());

  await drained(system, healthy);
  expect(idsOf(healthy.events)).toEqual(await eventIds(shop));
  await hanging.hasHad(16);
  await healthBecomes(shop, hanging, { waiting: 20 });
  await healthBecomes(shop, dead, { status: 'failing', last_success_at: null });
  await healthBecomes(shop, healthy, { status: 'healthy', waiting: 0, missed: 0 });
});

test('events that run out of attempts open one case, which closes when they are recovered', async () => {
  const { shop, receiver } = await shopWithReceiver(system, DOWN);
  await times(3, () => shop.paid());
  expect(await healthBecomes(shop, receiver, { missed: 3 })).toMatchObject({ enabled: true });
  expect(await casesOf(shop)).toMatchObject([{ kind: 'delivery_failed', subject_id: receiver.id }]);
  await receiver.hasHad(9);

  receiver.onRequest = OK;
  await shop.post(`/events/${receiver.events[0].id}/replay`).expect(200);
  await healthBecomes(shop, receiver, { missed: 2 });
  expect(await casesOf(shop)).toHaveLength(1);

  const recovery = { since: LONG_AGO, reason: 'The shop is back.' };
  await system.admin.post(`/admin${receiver.path}/recover`, recovery).expect(200);
  await eventually(async () => expect(await casesOf(shop)).toEqual([]));
  await drained(system, receiver);
  expect(idsOf(receiver.events.slice(9))).toEqual(await eventIds(shop));
});

test('recover sends what is missed or waiting since a time, and nothing that arrived', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const eventAnswered = async (answer, attempts) => {
    receiver.onRequest = answer;
    const event = await eventOfPayment(shop);
    await attemptsOf(shop, event, attempts);
    return event;
  };
  await eventAnswered(DOWN, 3);
  const missed = await eventAnswered(DOWN, 3);
  const waiting = await eventAnswered(IN_AN_HOUR, 1);
  const replayed = await eventAnswered(IN_AN_HOUR, 1);
  await eventAnswered(OK, 1);
  await shop.post(`/events/${replayed.id}/replay`).expect(200);
  await attemptsOf(shop, replayed, 2);
  receiver.requests.length = 0;

  await times(3, () =>
    shop.post(`${receiver.path}/recover`, { since: missed.timestamp }).expect(200),
  );
  await drained(system, receiver);
  expect(idsOf(receiver.events)).toEqual(idsOf([missed, waiting]));
  await healthBecomes(shop, receiver, { missed: 1 });
});

test('an endpoint disabled under a burst and enabled again loses nothing, and is not flooded', async () => {
  const { shop, receiver } = await shopWithReceiver(system, () => [410]);
  await times(130, () => shop.pay());
  const endpoint = await healthBecomes(shop, receiver, {
    status: 'disabled',
    missed: 130,
    waiting: 0,
  });
  expect(endpoint).toMatchObject({ enabled: false, disabled_reason: 'gone' });
  expect(await casesOf(shop)).toMatchObject([{ summary: expect.stringContaining('410') }]);
  expect(receiver.requests.length).toBeLessThanOrEqual(16);
  const refused = await shop.post(`${receiver.path}/recover`, { since: LONG_AGO }).expect(409);
  expect(refused.body.code).toBe('endpoint_disabled');

  const mended = signal();
  receiver.requests.length = 0;
  receiver.onRequest = () => mended.fired.then(OK);
  await shop.patch(receiver.path, { enabled: true }).expect(200);
  expect(await casesOf(shop)).toEqual([]);
  // While the endpoint answers nothing, the recovery takes step after step and stops releasing.
  await healthBecomes(shop, receiver, { waiting: 100 });
  const steps = new Set();
  await eventually(async () => {
    const sql = 'SELECT due_at::text FROM outbox WHERE id = $1 AND lease IS NULL';
    for (const job of await system.database.query(sql, [`recovery/${receiver.id}`])) {
      steps.add(job.due_at);
    }
    expect(steps.size).toBeGreaterThan(2);
  });
  expect((await shop.read(receiver.path)).health.waiting).toBe(100);
  await receiver.hasHad(16);

  mended.fire();
  await drained(system, receiver);
  expect(idsOf(receiver.events)).toEqual(await eventIds(shop));
  await healthBecomes(shop, receiver, { status: 'healthy', missed: 0 });
});

test('an endpoint that its merchant turned off gets nothing, and can be enabled with no recovery', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  await shop.patch(receiver.path, { enabled: false }).expect(200);
  await shop.paid();
  await healthBecomes(shop, receiver, { status: 'disabled', missed: 1 });
  await shop.patch(receiver.path, { enabled: true, recover: false }).expect(200);

  await drained(system, receiver);
  expect([receiver.requests, await casesOf(shop)]).toEqual([[], []]);
});

test('days of failure disable an endpoint, and enabling it starts the count again', async () => {
  const { shop, receiver } = await shopWithReceiver(system, DOWN);
  await shop.paid();
  await healthBecomes(shop, receiver, { missed: 1 });
  await attemptedDaysAgo(shop, receiver, 4, { delivered: false });
  await shop.paid();
  expect(await healthBecomes(shop, receiver, { status: 'disabled', missed: 2 })).toMatchObject({
    disabled_reason: 'failing',
  });
  expect(await casesOf(shop)).toMatchObject([{ summary: expect.stringContaining('disabled') }]);

  const enabling = { enabled: true, reason: 'They say it is mended.' };
  await system.admin.patch(`/admin${receiver.path}`, enabling).expect(200);
  await drained(system, receiver);
  await receiver.hasHad(12);
  expect(await shop.read(receiver.path)).toMatchObject({ enabled: true });
});

test('a backlog that never runs out of attempts disables a long dead endpoint too', async () => {
  const { shop, receiver } = await shopWithReceiver(system, IN_AN_HOUR);
  await attemptedDaysAgo(shop, receiver, 4, { delivered: false });
  await times(32, () => shop.pay());

  await healthBecomes(shop, receiver, { status: 'disabled' });
});

test('a success in between keeps an endpoint enabled', async () => {
  const { shop, receiver } = await shopWithReceiver(system, DOWN);
  await attemptedDaysAgo(shop, receiver, 5, { delivered: false });
  await attemptedDaysAgo(shop, receiver, 4, { delivered: true });
  await shop.paid();

  await staysEnabled(shop, receiver);
});

test('one event that fails for days does not disable an endpoint', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  receiver.onRequest = async ({ event }) => {
    if (receiver.requests.length === 1) {
      await attemptedDaysAgo(shop, receiver, 4, { delivered: false, eventId: event.id });
    }
    return DOWN();
  };
  await shop.paid();

  await staysEnabled(shop, receiver);
});

test('a late 410 from the old URL does not disable the new one', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  receiver.onRequest = async () => {
    await shop.patch(receiver.path, { url: `${receiver.url}/new` }).expect(200);
    return [410];
  };
  await attemptsOf(shop, await eventOfPayment(shop), 1);

  expect(await shop.read(receiver.path)).toMatchObject({ enabled: true });
});

test('deleting an endpoint ends its deliveries and its case, and keeps its attempts', async () => {
  const { shop, receiver } = await shopWithReceiver(system, DOWN);
  const event = await eventOfPayment(shop);
  await healthBecomes(shop, receiver, { missed: 1 });
  receiver.onRequest = async () => {
    await shop.call('delete', receiver.path).expect(200);
    return DOWN();
  };
  await shop.paid();

  await drained(system, receiver);
  await shop.get(receiver.path).expect(404);
  await attemptsOf(shop, event, 3);
  await receiver.hasHad(4);
  expect(await casesOf(shop)).toEqual([]);
  const sql = 'SELECT FROM missed_deliveries WHERE endpoint_id = $1';
  expect(await system.database.query(sql, [receiver.id])).toEqual([]);
});
