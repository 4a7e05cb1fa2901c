// Times the other things that users call: start-up, waiting for an outcome, refunds, payouts and the feed.
// Usage: npm run bench:calls
import { randomUUID } from 'node:crypto';
import { payonceSending } from './support/contenders.js';
import { httpRequest, load, quantile } from './support/load.js';
import { endToEnd } from './support/measures.js';
import { Stage } from './support/stage.js';

const CHARGES = 5_000;
const table = {};

function note(title, { rate, p50 }) {
  table[title] = { 'a second': rate && Math.round(rate), 'median ms': Number(p50.toFixed(1)) };
}

async function startUp({ serve }) {
  const times = [];
  while (times.length < 5) {
    const startedAt = performance.now();
    const server = await serve('api,relay,worker');
    times.push(performance.now() - startedAt);
    await server.stop();
  }
  note('Start-up, to listening', { p50: quantile(times, 0.5) });
}

/** Posts alone and then in a crowd. Each rate runs to the last webhook. */
async function posting(title, { url, keys, outside }, requestOf) {
  for (const [connections, count] of [
    [1, 300],
    [64, 3_000],
  ]) {
    const nextRequest = (index) => {
      const { path, body, ...more } = requestOf(index);
      const headers = {
        Authorization: `Bearer ${keys[0]}`,
        'Idempotency-Key': randomUUID(),
        ...more,
      };
      return httpRequest('POST', path, headers, JSON.stringify(body));
    };
    const startedAt = performance.now();
    let p50;
    await outside.awaitWebhooks(async () => {
      ({ p50 } = await load(url, { connections, count, nextRequest }));
      return count;
    });
    const rate = (count * 1000) / (performance.now() - startedAt);
    note(`${title}, ${connections} at once`, { rate, p50 });
  }
}

async function feed({ call, keys }) {
  const times = [];
  let [after, events] = ['', 0];
  for (let page; page?.data.length !== 0; after = page.next_cursor) {
    const startedAt = performance.now();
    page = await call(keys[0], 'GET', `/events?limit=100&after=${after}`);
    times.push(performance.now() - startedAt);
    events += page.data.length;
  }
  const rate = (events * 1000) / times.reduce((sum, ms) => sum + ms);
  note('Events from the feed, 100 a page', { rate, p50: quantile(times, 0.5) });
}

await Stage.run(async (stage) => {
  const server = await payonceSending(stage);
  const limits = { USD: { daily_total: '1000000000' } };
  const connection = `/admin/connections/${server.shop.connection.id}`;
  await server.call(server.adminKey, 'PATCH', connection, { limits });
  await endToEnd(server, { count: CHARGES });
  const charges = await stage.query(server.databaseUrl, 'SELECT id FROM operations');
  const money = { amount: '1', currency: 'USD' };
  const refundOf = ({ id }) => ({ path: `/payments/${id}/refunds`, body: { amount: '1' } });
  const metadata = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [n, '가'.repeat(400)]));

  await posting('Prefer: wait', server, () => ({
    path: '/payments',
    body: money,
    Prefer: 'wait=30',
  }));
  await posting('Refunds', server, (index) => refundOf(charges[index + 1]));
  await posting('Refunds of one charge', server, () => refundOf(charges[0]));
  await posting('Payouts', server, () => ({
    path: '/payments',
    body: { ...money, kind: 'payout' },
  }));
  await feed(server);
  await posting('Payments of 60 KB', server, () => ({
    path: '/payments',
    body: { ...money, metadata },
  }));
  await startUp(server);
  console.table(table);
});
process.exit();
