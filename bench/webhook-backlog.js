// Times a payment from its request to its webhook, while another endpoint of the same merchant has
// a backlog. The servers take turns payment by payment, so the machine's noise is the same for all.
// Usage: npm run setup && node bench/webhook-backlog.js
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { quantile } from './support/load.js';
import { Stage } from './support/stage.js';

const BACKLOG = 100_000;
const PAYMENTS = 200;
const WARM_UP = 20;

const SEED_BACKLOG = `
  WITH made AS (
    INSERT INTO events (id, merchant_id, position, type, payment_id, operation_id, body)
    SELECT 'evt_' || lpad(to_hex(n), 32, '0'), $1, n, 'payment.completed', 'pay_' || n, 'pay_' || n, '{}'
    FROM generate_series(1, ${BACKLOG}) n RETURNING id
  )
  INSERT INTO outbox (id, merchant_id, lane, due_at)
  SELECT $2 || '/' || id, $1, 'webhook/' || $2, now() FROM made`;

const arrivals = new EventEmitter();

/** The provider and the endpoints. Any other path is never answered. */
const outside = createServer(async (request, response) => {
  const body = await json(request).catch(() => ({}));
  if (request.url === '/transfers') {
    const made = { status: 'completed', provider_id: randomUUID(), created_at: new Date() };
    response.end(JSON.stringify({ ...body, ...made }));
  } else if (request.url === '/healthy') {
    arrivals.emit(body.data.reference);
    response.end();
  } else if (request.url === '/failing') {
    response.writeHead(500).end();
  }
});

async function contender(stage, url, trouble) {
  const { serve, databaseUrl } = await stage.payonce();
  const server = await serve('api,relay,worker', { PAYONCE_WEBHOOK_ALLOW: '127.0.0.1/32' });
  const merchant = await server.merchant({ url });
  const post = (path, body) => server.call(merchant.key, 'POST', path, body);
  await post('/webhook-endpoints', { url: `${url}/healthy` });
  const other = await post('/webhook-endpoints', { url: `${url}/${trouble ?? 'failing'}` });
  if (trouble) await stage.query(databaseUrl, SEED_BACKLOG, [merchant.id, other.id]);

  async function timeOnePayment() {
    const reference = randomUUID();
    const startedAt = performance.now();
    await Promise.all([
      once(arrivals, reference).then(() => latencies.push(performance.now() - startedAt)),
      post('/payments', { amount: '1000', currency: 'USD', reference }),
    ]);
  }
  const latencies = [];
  const name = trouble ? `${BACKLOG} waiting, ${trouble}` : 'no backlog';
  const health = () => server.call(merchant.key, 'GET', `/webhook-endpoints/${other.id}`);
  return { name, latencies, timeOnePayment, health };
}

await once(outside.listen(0, '127.0.0.1'), 'listening');
await Stage.run(async (stage) => {
  const url = `http://127.0.0.1:${outside.address().port}`;
  const contenders = [];
  for (const trouble of [undefined, 'hanging', 'failing']) {
    contenders.push(await contender(stage, url, trouble));
  }
  for (let count = 0; count < WARM_UP + PAYMENTS; count += 1) {
    for (const { timeOnePayment } of contenders) await timeOnePayment();
  }
  const table = {};
  for (const { name, latencies, health } of contenders) {
    const at = (q) => Number(quantile(latencies.slice(WARM_UP), q).toFixed(1));
    const { waiting } = (await health()).health;
    table[name] = { 'median ms': at(0.5), 'p95 ms': at(0.95), 'still waiting': waiting };
  }
  console.table(table);
  outside.close().closeAllConnections();
});
