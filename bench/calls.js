// Times the other things that users call: start-up, waiting for an outcome, refunds, payouts and the feed.
// Usage: npm run bench:calls
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts';
import { freePort } from '../dist/src/cli/dev/private-cluster.js';
import { anvilBinary } from '../test/support/anvil-binary.js';
import { payonceSending } from './support/contenders.js';
import { httpRequest, load, quantile } from './support/load.js';
import { endToEnd } from './support/measures.js';
import { Stage } from './support/stage.js';

const CHARGES = 5_000;
const table = {};

function note(title, { rate, p50 }) {
  table[title] = {
    ...(rate && { 'a second': Math.round(rate) }),
    'median ms': Number(p50.toFixed(1)),
  };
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

/** The time to `completed` on a local node that makes a block every 200 ms, final two blocks later. */
async function chainPayouts(stage, { url, call, adminKey, databaseUrl }) {
  const port = await freePort();
  const args = [
    '--host',
    '127.0.0.1',
    '--port',
    port,
    '--block-time',
    0.2,
    '--slots-in-an-epoch',
    1,
  ];
  stage.own(spawn(anvilBinary(), args, { stdio: 'ignore' }));
  const [rpc_url, private_key] = [`http://127.0.0.1:${port}`, generatePrivateKey()];
  const params = [privateKeyToAddress(private_key), `0x${'f'.repeat(20)}`];
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'anvil_setBalance', params });
  const fund = () =>
    fetch(rpc_url, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body });
  for (let tries = 0; tries < 100 && !(await fund().catch(() => false)); tries += 1)
    await sleep(100);

  const { id, api_key } = await call(adminKey, 'POST', '/admin/merchants', { name: 'Treasury' });
  await call(adminKey, 'POST', `/admin/merchants/${id}/connections`, {
    name: 'main',
    rail: 'ethereum',
    settings: { rpc_url, chain_id: 31337, private_key, poll_ms: 200 },
    limits: { ETH: { daily_total: '1000000' } },
  });
  const destination = { address: privateKeyToAddress(generatePrivateKey()) };
  const payout = JSON.stringify({ kind: 'payout', amount: '1', currency: 'ETH', destination });
  const nextRequest = () =>
    httpRequest(
      'POST',
      '/payments',
      { Authorization: `Bearer ${api_key}`, 'Idempotency-Key': randomUUID() },
      payout,
    );
  const operations = `FROM operations WHERE merchant_id = '${id}'`;
  for (const count of [1, 500]) {
    const startedAt = performance.now();
    await load(url, { connections: Math.min(count, 64), count, nextRequest });
    await stage.until(databaseUrl, `(SELECT bool_and(status = 'completed') ${operations})`);
    const rate = (count * 1000) / (performance.now() - startedAt);
    const [{ p50 }] = await stage.query(
      databaseUrl,
      `SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM ended_at - created_at) * 1000)
       AS p50 ${operations}`,
    );
    note(`Ethereum payouts, ${count} in all`, { rate, p50 });
  }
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
  await chainPayouts(stage, server);
  await startUp(server);
  console.table(table);
});
process.exit();
