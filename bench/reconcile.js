// Reconciles a day of payments in which each kind of discrepancy is planted, first against a rail and
// then against statements. It fails unless exactly the planted ones are found.
// Usage: npm run setup && node bench/reconcile.js [--payments 100000]
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { once } from 'node:events';

import { createServer } from 'node:http';
import { parseArgs } from 'node:util';
import { peakMegabytes, Stage } from './support/stage.js';

const { values } = parseArgs({ options: { payments: { type: 'string', default: '100000' } } });
const COUNT = Number(values.payments);
const PAGE_SIZE = 1000;
const DAY = '2026-03-10';
const FIRST_AT = Date.parse(`${DAY}T01:00Z`);
const GAP_MS = Math.floor((22 * 3_600_000) / COUNT);

const idOf = (n) => `pay_${n.toString(16).padStart(32, '0')}`;
const amountOf = (n) => 1000 + (n % 9000);

const SEED = `
  WITH made AS (
    INSERT INTO operations (id, payment_id, merchant_id, connection_id, connection_name, kind, origin,
      status, version, livemode, amount, settled_amount, currency, provider_id, deadline, created_at,
      updated_at, ended_at)
    SELECT id, id, $1, $2, 'main', 'charge', 'merchant', 'completed', 3, true, amount, amount, 'USD',
           'tr_' || md5(n::text), at, at, at, at
    FROM generate_series(0, ${COUNT - 1}) n, LATERAL (
      SELECT 'pay_' || lpad(to_hex(n), 32, '0') AS id, 1000 + n % 9000 AS amount,
             $3::timestamptz + n * interval '${GAP_MS} ms' AS at) made
    RETURNING id, amount, ended_at)
  INSERT INTO ledger_entries (position, merchant_id, connection_id, type, source_id, from_account,
                              to_account, amount, currency, at)
  SELECT (SELECT commit_position()), $1, $2, 'charge', id, 'customers', 'balance', amount, 'USD', ended_at
  FROM made`;

/** What the provider shows in place of a payment's transfer. */
const PLANTS = {
  missing_at_rail: () => [],
  missing_here: (transfer) => [transfer, { ...transfer, id: 'theirs', provider_id: 'tr_theirs' }],
  amount_mismatch: (transfer) => [{ ...transfer, amount: '1' }],
  duplicate_at_rail: (transfer) => [transfer, transfer],
  status_mismatch: (transfer) => [{ ...transfer, status: 'declined' }],
};
const plantedAt = new Map(
  Object.keys(PLANTS).map((kind, place) => [Math.floor((COUNT * (place + 1)) / 6), kind]),
);

function transfersOf(n) {
  const transfer = {
    ...{ id: idOf(n), kind: 'charge', status: 'completed', currency: 'USD' },
    provider_id: `tr_${hash('md5', String(n))}`,
    amount: String(amountOf(n)),
    created_at: new Date(FIRST_AT + n * GAP_MS),
  };
  return PLANTS[plantedAt.get(n)]?.(transfer) ?? [transfer];
}

function transfersFrom(first, count) {
  const length = Math.min(count, COUNT - first);
  return Array.from({ length }, (_, index) => transfersOf(first + index)).flat();
}

function provider(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  const first = Number(searchParams.get('cursor'));
  const [from, to] = ['from', 'to'].map((name) => new Date(searchParams.get(name)));
  const bodies = {
    '/balances': () => ({ data: [{ currency: 'USD', balance: '1' }] }),
    '/transfers': () => ({
      data: transfersFrom(first, PAGE_SIZE).filter(({ created_at: at }) => at >= from && at < to),
      next_cursor: first + PAGE_SIZE < COUNT ? String(first + PAGE_SIZE) : null,
    }),
  };
  response.end(JSON.stringify(bodies[pathname]?.() ?? {}));
}

/** A statement has no status, so a declined transfer is simply not in it. */
function statementOf(transfers) {
  const rows = transfers
    .filter(({ status }) => status === 'completed')
    .map(({ provider_id, amount, created_at }) =>
      [provider_id, (amount / 100).toFixed(2), 'USD', created_at.toISOString()].join(),
    );
  return ['provider_id,amount,currency,date', ...rows].join('\n');
}

await Stage.run(async (stage) => {
  const rail = createServer(provider).listen(0, '127.0.0.1').unref();
  await once(rail, 'listening');
  const { databaseUrl, adminKey, serve } = await stage.payonce();
  const server = await serve('api,relay,worker');
  const url = `http://127.0.0.1:${rail.address().port}`;
  const [shop, smallShop] = [await server.merchant({ url }), await server.merchant({ url })];
  await stage.query(databaseUrl, SEED, [shop.id, shop.connection.id, new Date(FIRST_AT)]);
  console.log(`${COUNT} payments. Peak memory of the idle server: ${peakMegabytes(server.pid)} MB`);

  async function call(method, path, type, body) {
    const headers = { Authorization: `Bearer ${adminKey}`, 'Content-Type': type };
    if (method === 'GET') headers.Prefer = 'wait=30';
    const response = await fetch(`${server.url}/admin/${path}`, { method, headers, body });
    assert(response.ok, await response.clone().text());
    return response.json();
  }

  async function measure(name, request, expected) {
    const startedAt = performance.now();
    const seconds = () => ((performance.now() - startedAt) / 1000).toFixed(2);
    let run = await call('POST', ...request);
    const accepted = seconds();
    while (run.status === 'running') run = await call('GET', `reconciliations/${run.id}`);
    const peak = peakMegabytes(server.pid);
    console.log(`${name}: accepted in ${accepted} s, done in ${seconds()} s, peak ${peak} MB`);

    assert.equal(run.status, 'completed');
    const { data } = await call('GET', `reconciliations/${run.id}/discrepancies?limit=100`);
    const found = data.map(({ kind, payment_id }) => `${kind} ${payment_id}`);
    assert.deepEqual(found.sort(), expected.toSorted());
  }

  const planted = [...plantedAt].map(
    ([n, kind]) => `${kind} ${kind === 'missing_here' ? null : idOf(n)}`,
  );
  const period = { from: `${DAY}T00:00:00Z`, to: `${DAY}T23:59:59Z` };
  const body = JSON.stringify({ connection_id: shop.connection.id, ...period });
  const upload = ({ connection }, count) => [
    `connections/${connection.id}/statements`,
    'text/csv',
    statementOf(transfersFrom(0, count)),
  ];
  await measure(
    "The rail's list",
    ['reconciliations', 'application/json', body],
    [...planted, 'balance_mismatch null'],
  );
  await measure(
    'A statement of 50 rows',
    upload(smallShop, 50),
    Array(50).fill('missing_here null'),
  );
  await measure(
    'A statement of them all',
    upload(shop, COUNT),
    planted.map((each) => each.replace('status_mismatch', 'missing_at_rail')),
  );
  rail.closeAllConnections();
});
