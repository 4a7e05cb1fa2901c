import { eventually } from '../support/eventually.js';
import { addReceiver } from '../support/receiver.js';

export const LONG_AGO = '2000-01-01T00:00:00Z';

/** A new merchant with a provider and one endpoint, which gives `answer` if that is set. */
export async function shopWithReceiver(system, answer = undefined) {
  const shop = await system.shop();
  const receiver = await addReceiver(system, shop);
  if (answer) receiver.onRequest = answer;
  return { shop, receiver };
}

/** Completes a payment, and gives its one event. */
export async function eventOfPayment(shop, fields = {}) {
  const { id } = await shop.paid(fields);
  const { data } = await shop.read('/events', { payment_id: id, type: 'payment.completed' });
  return data[0];
}

/** Waits until an event has exactly this many attempts, and gives them oldest first. */
export function attemptsOf(shop, event, count) {
  return eventually(async () => {
    const { data } = await shop.read(`/events/${event.id}/attempts`);
    expect(data).toHaveLength(count);
    return data.reverse();
  });
}

/** Waits until an endpoint's health is as given, and gives the endpoint. */
export function healthBecomes(shop, { path }, health) {
  return eventually(async () => {
    const endpoint = await shop.read(path);
    expect(endpoint.health).toMatchObject(health);
    return endpoint;
  });
}

/** Waits until no work is left for an endpoint, after which nothing more can reach it. */
export function drained(system, { id }) {
  return eventually(async () => {
    const sql = `SELECT id FROM outbox WHERE lane LIKE '%/' || $1 LIMIT 1`;
    expect(await system.database.query(sql, [id])).toEqual([]);
  });
}

export function idsOf(items) {
  return items.map(({ id }) => id).sort();
}
