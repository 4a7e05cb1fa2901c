// Times balances on a short and a long ledger, a large settlement, and recovery from a provider's outage.
// Usage: npm run bench:books [-- --entries 1000000 --unknown 5000]
import { once } from 'node:events';
import { createServer } from 'node:http';
import { randomUUID } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { httpRequest, load, quantile } from './support/load.js';
import { Stage } from './support/stage.js';

const { values: options } = parseArgs({
  options: {
    entries: { type: 'string', default: '1000000' },
    unknown: { type: 'string', default: '5000' },
  },
});
const ROUNDS = 5;
/** Far less than the largest settlement's text, so that only streaming can serve it. */
const HEAP_MB = 128;

async function timed(label, work) {
  const startedAt = performance.now();
  const result = await work();
  console.log(`${label}: ${((performance.now() - startedAt) / 1000).toFixed(1)} s`);
  return result;
}

/** A merchant with `count` charges of 100 in its ledger, written as if fifty had shared each commit. */
async function seeded(stage, payonce, server, count) {
  // No payment is made, so nothing is sent to this address.
  const shop = await server.merchant({ url: 'http://127.0.0.1:1' });
  await stage.query(
    payonce.databaseUrl,
    `INSERT INTO ledger_entries (merchant_id, connection_id, position, type, source_id,
                                 from_account, to_account, amount, currency, at)
     SELECT $1, $2, (SELECT commit_watermark()) - 1 - ($3::int - n) / 50, 'charge', 'pay_' || lpad(n::text, 32, '0'),
            'customers', 'balance', 100, 'USD', now() - interval '1 day'
     FROM generate_series(1, $3::int) n`,
    [shop.id, shop.connection.id, count],
  );
  return { ...shop, count, runs: [] };
}

async function balances(stage, payonce, server, shops) {
  const covered = (id) =>
    `(SELECT position FROM balance_checkpoints WHERE connection_id = '${id}')
       = (SELECT max(position) FROM ledger_entries WHERE connection_id = '${id}')`;
  await timed('Checkpoints catching up from nothing', () =>
    stage.until(
      payonce.databaseUrl,
      shops.map(({ connection }) => covered(connection.id)).join(' AND '),
    ),
  );
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const { key, runs } of shops) {
      const request = httpRequest('GET', '/balances', { Authorization: `Bearer ${key}` });
      runs.push(await load(server.url, { connections: 1, count: 200, nextRequest: () => request }));
    }
  }
  for (const { key, count, runs } of shops) {
    const [{ balance }] = (await server.call(key, 'GET', '/balances')).data;
    if (balance !== String(count * 100)) throw new Error(`The balance is wrong: ${balance}`);
    const median = quantile(
      runs.map(({ p50 }) => p50),
      0.5,
    );
    console.log(`GET /balances at ${count} entries: median ${median.toFixed(2)} ms`);
  }
}

async function settlement({ adminKey }, server, { key, connection, count }) {
  const period = { connection_id: connection.id, currency: 'USD', until: new Date() };
  const { id, line_count } = await timed(`Closing a settlement of ${count} lines`, () =>
    server.call(adminKey, 'POST', '/admin/settlements', period),
  );
  if (line_count !== count) throw new Error(`It has ${line_count} lines.`);
  for (const format of ['csv', 'json']) {
    let bytes = 0;
    await timed(`Reading it as ${format}, from a server with a ${HEAP_MB} MB heap`, async () => {
      const headers = { Authorization: `Bearer ${key}` };
      const { body } = await fetch(`${server.url}/settlements/${id}?format=${format}`, { headers });
      for await (const chunk of body) bytes += chunk.length;
    });
    console.log(`  ${Math.round(bytes / 1e6)} MB`);
  }
}

/** While it is down it applies every transfer, and answers 503 to everything. */
async function failingProvider() {
  const provider = { down: true, sends: 0, transfers: new Map() };
  const server = createServer(async (request, response) => {
    let id = request.url.split('/').at(-1);
    if (request.method === 'POST') {
      const transfer = await json(request);
      id = transfer.id;
      provider.sends += 1;
      provider.transfers.set(id, { ...transfer, status: 'completed' });
    }
    const transfer = provider.down ? undefined : provider.transfers.get(id);
    response.writeHead(transfer ? 200 : 503).end(JSON.stringify(transfer ?? {}));
  });
  await once(server.listen(0, '127.0.0.1', 4096).unref(), 'listening');
  return Object.assign(provider, { url: `http://127.0.0.1:${server.address().port}` });
}

async function outage(stage, count) {
  const payonce = await stage.payonce();
  const server = await payonce.serve('api,relay,worker');
  const provider = await failingProvider();
  const { key } = await server.merchant({ url: provider.url });
  const nextRequest = () =>
    httpRequest(
      'POST',
      '/payments',
      { Authorization: `Bearer ${key}`, 'Idempotency-Key': randomUUID() },
      '{"amount": "100", "currency": "USD"}',
    );
  const openCases = `(SELECT count(*) FROM cases WHERE closed_at IS NULL AND kind = 'outcome_unknown')`;

  await timed(`Outage, until ${count} payments are unknown with a case each`, async () => {
    await load(server.url, { connections: 32, count, nextRequest });
    await stage.until(payonce.databaseUrl, `${openCases} = ${count}`);
  });
  provider.down = false;
  const completed = `(SELECT count(*) FROM operations WHERE status = 'completed')`;
  await timed("From the provider's return until all are completed and no case is open", () =>
    stage.until(payonce.databaseUrl, `${completed} = ${count} AND ${openCases} = 0`),
  );
  console.log(`Transfers that the provider was asked for: ${provider.sends}`);
  await timed('payonce verify, which passed', () => payonce.command('verify'));
}

await Stage.run(async (stage) => {
  const payonce = await stage.payonce();
  const NODE_OPTIONS = `--max-old-space-size=${HEAP_MB}`;
  const server = await payonce.serve('api,relay,worker', { NODE_OPTIONS });
  const shops = [
    await seeded(stage, payonce, server, 1000),
    await seeded(stage, payonce, server, Number(options.entries)),
  ];
  await stage.query(payonce.databaseUrl, 'ANALYZE');
  await balances(stage, payonce, server, shops);
  await settlement(payonce, server, shops[1]);
  await server.stop();
  await outage(stage, Number(options.unknown));
});
