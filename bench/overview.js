// How long the console's overview takes to read, with many payments stored in the last day.
import { Stage } from './support/stage.js';

const PAYMENTS = Number(process.argv[2] ?? 1_000_000);
const REPEATS = 9;
const ROUTES = ['volume?range=24h', 'volume?range=7d', 'backlog', 'cases'];

const SEED = `
  INSERT INTO operations (id, payment_id, merchant_id, connection_id, connection_name, kind, origin,
                          status, version, livemode, amount, currency, deadline, created_at, updated_at)
  SELECT id, id, $2, $3, 'main', 'charge', 'merchant',
         CASE WHEN n % 1000 = 1 THEN 'unknown' WHEN n % 20 = 0 THEN 'failed' ELSE 'completed' END,
         3, true, 1000, 'USD', at, at, at
  FROM generate_series($1::int, 1, -1) n,
    LATERAL (SELECT now() - interval '23 hours' * n / $1) t(at),
    LATERAL (SELECT 'pay_' || lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0')
                    || lpad(to_hex(n), 20, '0')) i(id)`;

await Stage.run(async (stage) => {
  const { databaseUrl, adminKey, serve } = await stage.payonce();
  const server = await serve('api');
  // No worker runs, so the provider is never called.
  const { id, connection } = await server.merchant({ url: server.url });
  await stage.query(databaseUrl, SEED, [PAYMENTS, id, connection.id]);
  await stage.query(databaseUrl, 'VACUUM ANALYZE operations');

  console.log(`${PAYMENTS} payments, 5% failed and 0.1% unknown`);
  for (const route of ROUTES) {
    const times = [];
    for (let repeat = 0; repeat <= REPEATS; repeat++) {
      const startedAt = performance.now();
      await server.call(adminKey, 'GET', `/admin/overview/${route}`);
      times.push(Math.round(performance.now() - startedAt));
    }
    const [first, ...later] = times;
    const median = later.sort((a, b) => a - b)[REPEATS >> 1];
    console.log(`${route.padEnd(18)} first ${first} ms, then a median of ${median} ms`);
  }
});
