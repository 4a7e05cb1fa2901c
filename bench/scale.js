// Compares rates and reads with many payments stored and with a tenth as many, and weighs a payment.
// Usage: npm run bench:scale [-- --payments 1000000], with at least 300000
import { parseArgs } from 'node:util';
import { ALLOW_LOOPBACK, NO_RATE_LIMIT, payonceSending } from './support/contenders.js';
import { copyPayment } from './support/copies.js';
import { httpRequest, load, quantile } from './support/load.js';
import { accepting, endToEnd } from './support/measures.js';
import { compare } from './support/rounds.js';
import { Stage } from './support/stage.js';

const { values } = parseArgs({ options: { payments: { type: 'string', default: '1000000' } } });
const MOST = Number(values.payments);
/** Enough to warm up the `api` process. A cold one is too slow to show what the tables cost. */
const REAL = 30_000;
const ROUNDS = 5;
const SECONDS = 3;
/** Short rounds share the machine's moods more evenly, for the same number of new rows. */
const ACCEPTING = { rounds: 15, seconds: 0.5 };

const SIZE = `SELECT sum(pg_total_relation_size(relid))::float8 AS bytes FROM pg_stat_user_tables`;
/** One payment in a hundred has had a case, and the fifty oldest are still open. */
const CASES = `
  INSERT INTO cases (id, merchant_id, kind, subject, payment_id, summary, opened_at, closed_at)
  SELECT 'case' || substr(id, 4), merchant_id, 'stuck', id, id, 'It is stuck.', created_at,
         CASE WHEN row_number() OVER (ORDER BY id) > 50 THEN created_at END
  FROM operations TABLESAMPLE BERNOULLI (1)`;

async function stored(stage, count) {
  const first = await payonceSending(stage);
  const query = (sql) => stage.query(first.databaseUrl, sql);
  const api = { ...first, ...(await first.serve('api', NO_RATE_LIMIT)) };
  await endToEnd(api, { count: REAL });
  await first.stop();
  const [{ bytes }] = await query(SIZE);
  console.log(`${Math.round(bytes / REAL)} bytes a payment, with its webhook and all indexes`);

  const [{ id }] = await query('SELECT id FROM operations LIMIT 1');
  await copyPayment(stage, first.databaseUrl, id, count - REAL);
  await query(`${CASES}; ANALYZE cases`);
  const samples = await query(`SELECT * FROM operations TABLESAMPLE BERNOULLI (${1e5 / count})`);
  const server = await first.serve('api,relay,worker', ALLOW_LOOPBACK);
  await stage.until(
    first.databaseUrl,
    '(SELECT position FROM balance_checkpoints) = (SELECT max(position) FROM ledger_entries)',
  );
  return { ...first, ...server, samples, api };
}

/** Each is given another payment every time, so that it reads pages that are not in cache. */
const READS = {
  'search by key': ({ idempotency_key }) => `/admin/search?q=${idempotency_key}`,
  'search by provider id': ({ provider_id }) => `/admin/search?q=${provider_id}`,
  timeline: ({ id }) => `/admin/payments/${id}/timeline`,
  'one payment': ({ id }) => `/payments/${id}`,
  'a page of payments': ({ id }) => `/payments?cursor=${id}`,
  'payments by reference': ({ reference }) => `/payments?reference=${reference}`,
  'payments by customer': ({ customer }) => `/payments?customer=${customer}`,
  'payments by status': () => '/payments?status=failed',
  'payments by kind': () => '/payments?kind=payout',
  "an operator's page of payments": ({ id }) => `/admin/payments?cursor=${id}`,
  'payments by amount': () => '/admin/payments?amount=7',
  'payments by last four digits': () => '/admin/payments?last_four=4242',
  'the event feed': () => '/events?after=',
  'events by type': () => '/events?type=payment.failed',
  balances: () => '/balances',
  'open cases': () => '/admin/cases?status=open',
  'cases by kind': () => '/admin/cases?kind=approval',
};

async function compareReads(servers) {
  const table = {};
  let asked = 0;
  for (const [title, pathOf] of Object.entries(READS)) {
    const times = Object.values(servers).map(() => []);
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [index, { url, samples, keys, adminKey }] of Object.values(servers).entries()) {
        const nextRequest = () => {
          const path = pathOf(samples[asked++ % samples.length]);
          const key = path.startsWith('/admin') ? adminKey : keys[0];
          return httpRequest('GET', path, { Authorization: `Bearer ${key}` });
        };
        times[index].push((await load(url, { connections: 1, seconds: 0.1, nextRequest })).p50);
      }
    }
    const [many, few] = times.map((each) => quantile(each, 0.5));
    const row = { [`ms at ${MOST}`]: many, [`ms at ${MOST / 10}`]: few, ratio: many / few };
    table[title] = Object.fromEntries(
      Object.entries(row).map(([name, n]) => [name, +n.toFixed(2)]),
    );
  }
  console.table(table);
}

await Stage.run(async (stage) => {
  const servers = {};
  for (const count of [MOST, MOST / 10]) servers[`${count} stored`] = await stored(stage, count);
  await compareReads(servers);

  const sending = (server) => endToEnd(server, { seconds: SECONDS });
  for (const server of Object.values(servers)) await sending(server);
  await compare('End to end', servers, ROUNDS, sending);

  const taking = ({ api }) => accepting(api, { seconds: ACCEPTING.seconds });
  for (const server of Object.values(servers)) {
    await server.stop();
    await taking(server);
  }
  await compare('Accepting', servers, ACCEPTING.rounds, taking);
});
process.exit();
