// Runs a fleet under retrying callers and a seeded schedule of faults, then checks every account of it.
// Usage: npm run chaos [-- --payments 100000 --faults 200 --seed 7]
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Stage } from '../bench/support/stage.js';
import { Callers } from './callers.js';
import { check } from './checker.js';
import { dice } from './dice.js';
import { injectFaults } from './faults.js';
import { Fleet } from './fleet.js';
import { Provider, Receiver, TIMEOUT_MS } from './outside.js';

const SHOPS = 4;
const CALLERS = 128;
/** Callers hold back past this, so that faults keep meeting live work instead of a backlog. */
const MAX_OPEN = 3_000;
/** The run is judged once nothing has ended for this long. The slowest look-up is a minute apart. */
const STALL_MS = 75_000;

const number = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({
  options: { payments: number(1_500), faults: number(16), seed: number(randomInt(1e9)) },
});
const [payments, faults, seed] = [values.payments, values.faults, values.seed].map(Number);

async function openShop({ fleet, provider, receiver }, index) {
  const api = fleet.members.get('api 1');
  const limits = { USD: { daily_total: '1000000000000', approval_above: '9980' } };
  const shop = await api.merchant(
    { url: provider.url, timeout_ms: TIMEOUT_MS, concurrency: 256 },
    { limits },
  );
  const { secret } = await api.call(shop.key, 'POST', '/webhook-endpoints', {
    url: `${receiver.url}/${index}`,
  });
  receiver.secrets.set(`/${index}`, secret);
  return { ...shop, history: [], refunded: new Set() };
}

async function play(world, shops, callers) {
  const { provider, receiver } = world;
  const injected = {};
  const startedAt = Date.now();
  let [started, faultCount, endedAt, ended] = [0, 0, Date.now(), 0];
  const open = () => Math.max(0, callers.accepted.size - receiver.ended.size);
  const isStalled = () => {
    if (receiver.ended.size > ended) [ended, endedAt] = [receiver.ended.size, Date.now()];
    return Date.now() - endedAt > STALL_MS;
  };
  const report = () =>
    console.log(
      `${Math.round((Date.now() - startedAt) / 1000)} s: ${started} payments, ${open()} open, ${faultCount} faults`,
    );
  const reporter = setInterval(report, 5_000).unref();

  const caller = async () => {
    // Callers also wait for the faults to keep up, so that every fault meets traffic.
    while (started < payments && !isStalled()) {
      if (open() > MAX_OPEN || started / payments > (faultCount + 1) / faults) await sleep(20);
      else await callers.pay(shops[started % SHOPS], started++);
    }
  };
  const onFault = (name) => {
    faultCount += 1;
    injected[name] = (injected[name] ?? 0) + 1;
  };
  const progress = () => (isStalled() ? 1 : started / payments);
  let isBusy = true;
  const traffic = Promise.all([
    ...Array.from({ length: CALLERS }, caller),
    injectFaults(world, dice(seed, 'faults'), { count: faults, progress, onFault }),
  ])
    .then(() => callers.settleDoubts())
    .finally(() => (isBusy = false));

  const operator = async () => {
    while (isBusy || (open() > 0 && !isStalled())) {
      await callers.operate(provider);
      await sleep(500);
    }
  };
  await Promise.all([traffic, operator()]);
  clearInterval(reporter);
  report();
  console.table(injected);
}

function verify({ command }) {
  try {
    command('verify');
    return [];
  } catch (error) {
    return [String(error.stdout)];
  }
}

console.log(`Seed ${seed}`);
await Stage.run(async (stage) => {
  const provider = await new Provider(dice(seed, 'provider')).start();
  const receiver = await new Receiver(dice(seed, 'receiver')).start();
  const fleet = await new Fleet(stage).start();
  const world = { fleet, provider, receiver };
  const shops = await Promise.all(
    Array.from({ length: SHOPS }, (_, index) => openShop(world, index)),
  );
  const callers = new Callers(fleet, dice(seed, 'callers'));
  await play(world, shops, callers);
  // A request that is still on its way to the provider could yet make a verdict false.
  await sleep(TIMEOUT_MS * 1.5);

  const readings = await Promise.all(shops.map((shop) => callers.readBack(shop)));
  const operations = readings.flatMap((reading) => reading.operations);
  const findings = {
    ...check({
      ...callers,
      operations,
      balances: readings.flatMap((reading) => reading.balances),
      openCases: (await callers.call(fleet.payonce.adminKey, 'GET', '/admin/cases?status=open'))
        .json.data,
      book: provider.book,
      events: [...receiver.events.values()],
      forgeries: receiver.forgeries,
    }),
    surprises: callers.surprises,
    verify: verify(fleet.payonce),
  };

  const counts = {};
  for (const { kind, status } of operations)
    (counts[kind] ??= {})[status] = (counts[kind][status] ?? 0) + 1;
  console.table(counts);
  for (const [kind, found] of Object.entries(findings)) {
    console.log([`${kind}: ${found.length}`, ...found.slice(0, 3)].join('\n  '));
    if (found.length > 0) process.exitCode = 1;
  }
}).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
console.log(
  process.exitCode
    ? `\nFAILED. For the same schedule: npm run chaos -- --payments ${payments} --faults ${faults} --seed ${seed}`
    : '\nAll accounts agree.',
);
process.exit();
