// Times accepting payments beside the peers, in alternating rounds on one PostgreSQL.
// Usage: npm run bench [-- --rounds 5 --seconds 5]
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { httpRequest, load, quantile } from './support/load.js';
import { Stage } from './support/stage.js';

const { values: options } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, seconds: { type: 'string', default: '4' } },
});
const seconds = Number(options.seconds);

function payment(apiKey, intent) {
  const body = {
    amount: '15000',
    currency: 'KRW',
    reference: intent,
    customer: 'u-77',
    metadata: { store: 'gangnam' },
  };
  const headers = { Authorization: `Bearer ${apiKey}`, 'Idempotency-Key': intent };
  return httpRequest('POST', '/payments', headers, JSON.stringify(body));
}

const fresh = (keys) => (index) => payment(keys[index % keys.length], randomUUID());
const REPLAYED = Array.from({ length: 1000 }, () => randomUUID());
const replays =
  ([key]) =>
  (index) =>
    payment(key, REPLAYED[index % REPLAYED.length]);

const MEASURES = {
  'Accepting, 64 connections': ({ keys }) => ({
    connections: 64,
    nextRequest: fresh(keys.slice(0, 1)),
  }),
  'Accepting, 1,000 merchants': ({ keys }) => ({ connections: 64, nextRequest: fresh(keys) }),
  'One request alone': ({ keys }) => ({ connections: 1, nextRequest: fresh(keys.slice(0, 1)) }),
  'Replays, 64 connections': ({ keys }) => ({ connections: 64, nextRequest: replays(keys) }),
};

async function contenders(stage) {
  const payonce = await (await stage.payonce()).serve('api');
  const keys = [];
  // With the api role alone, nothing is sent to this address.
  while (keys.length < 1000) keys.push((await payonce.merchant({ url: 'http://127.0.0.1:1' })).key);
  const peer = async (name) => ({
    ...(await stage.node([`bench/peers/dist/${name}.js`], {
      DATABASE_URL: await stage.database(),
    })),
    keys,
  });
  return {
    payonce: { ...payonce, keys },
    textbook: await peer('textbook'),
    empty: await peer('empty'),
  };
}

function summary(runs, baseline) {
  const median = (name, of = runs) =>
    quantile(
      of.map((run) => run[name]),
      0.5,
    );
  const rates = runs.map(({ rate }) => Math.round(rate));
  return {
    'a second': Math.round(median('rate')),
    spread: `${Math.min(...rates)}–${Math.max(...rates)}`,
    'median ms': Number(median('p50').toFixed(2)),
    'p99 ms': Number(median('p99').toFixed(1)),
    '× textbook': Number((median('rate') / median('rate', baseline)).toFixed(1)),
  };
}

execFileSync('npx', ['tsc', '--noCheck', '-p', 'bench/peers'], { stdio: 'inherit' });

await Stage.run(async (stage) => {
  const servers = Object.entries(await contenders(stage));
  for (const [, { url, keys }] of servers) {
    await load(url, { connections: 64, count: REPLAYED.length, nextRequest: replays(keys) });
    await load(url, { connections: 64, seconds, nextRequest: fresh(keys) });
  }
  for (const [title, shape] of Object.entries(MEASURES)) {
    const runs = Object.fromEntries(servers.map(([name]) => [name, []]));
    for (let round = 0; round < Number(options.rounds); round += 1) {
      for (const [name, server] of servers)
        runs[name].push(await load(server.url, { seconds, ...shape(server) }));
    }
    console.log(title);
    console.table(
      Object.fromEntries(servers.map(([name]) => [name, summary(runs[name], runs.textbook)])),
    );
  }
});
