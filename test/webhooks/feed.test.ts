import { connect } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { WEBHOOK_ENV } from '../support/receiver.js';
import { reference } from '../support/reference.js';
import { useSystem } from '../support/system.js';
import { eventOfPayment, idsOf, shopWithReceiver } from './support.js';

const system = useSystem({ env: WEBHOOK_ENV });

/** A merchant's reader of the feed. Other suites can hold the watermark back, so it polls. */
function readerOf(shop) {
  const reader = {
    events: [],
    after: '',
    async catchUp() {
      for (let page; page?.data.length !== 0;) {
        page = await shop.read('/events', { after: reader.after, limit: 7 });
        reader.events.push(...page.data);
        reader.after = page.next_cursor;
      }
      return reader.events;
    },
    reads: (count) => eventually(async () => expect(await reader.catchUp()).toHaveLength(count)),
  };
  return reader;
}

test('a reader gets both events when one transaction commits after a later one', async () => {
  const shop = await system.shop();
  const reader = readerOf(shop);
  const late = { ...reference.components.schemas.Event.examples[0], id: `evt_${'0'.repeat(32)}` };
  const slow = await connect(system.database.url);
  try {
    await slow.query('BEGIN');
    await slow.query(
      `INSERT INTO events (id, merchant_id, position, type, payment_id, operation_id, body)
       VALUES ($1, $2, commit_position(), 'payment.completed', '', '', $3)`,
      [late.id, shop.id, JSON.stringify(late)],
    );
    const prompt = await eventOfPayment(shop);
    await reader.catchUp();
    await slow.query('COMMIT');

    await eventually(async () => expect(await reader.catchUp()).toContainEqual(prompt));
    expect(reader.events).toEqual([late, prompt]);
  } finally {
    await slow.end();
  }
});

test('a reader that follows a burst gets each event once, as the list has them', async () => {
  const shop = await system.shop();
  const reader = readerOf(shop);
  const [payments] = await Promise.all([times(50, () => shop.pay()), reader.reads(50)]);
  expect(idsOf(reader.events.map(({ data }) => data))).toEqual(idsOf(payments));

  const first = await shop.read('/events', { limit: 30 });
  const second = await shop.read('/events', { limit: 30, cursor: first.next_cursor });
  expect([...first.data, ...second.data].reverse()).toEqual(reader.events);
  expect(second.next_cursor).toBeNull();
});

test("the feed has a cursor even when empty, and only its own merchant's events", async () => {
  const [shop, other] = await times(2, () => system.shop());
  await other.paid();
  const empty = await shop.read('/events', { after: '' });
  expect(empty).toEqual({ data: [], next_cursor: expect.any(String) });

  const event = await eventOfPayment(shop);
  const reader = Object.assign(readerOf(shop), { after: empty.next_cursor });
  await reader.reads(1);
  expect(reader.events).toEqual([event]);
});

test('an event cannot be changed or removed, even in SQL', async () => {
  await expect(system.database.query(`UPDATE events SET body = ''`)).rejects.toThrow('append-only');
  await expect(system.database.query('DELETE FROM events')).rejects.toThrow('append-only');
});

test('a transition, its event and its delivery are stored together or not at all', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  const { query } = system.database;
  await query(`ALTER TABLE outbox ADD CONSTRAINT no_webhooks CHECK (lane NOT LIKE 'webhook/%')`);
  const payment = await shop.pay();
  await system.server.printed(/job failed/);
  expect((await shop.read('/events')).data).toEqual([]);
  expect(await shop.current(payment)).toMatchObject({ ended_at: null });

  await query('ALTER TABLE outbox DROP CONSTRAINT no_webhooks');
  await receiver.gets('payment.completed', payment);
});
