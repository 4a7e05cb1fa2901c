// Measures the memory of one process that works through a long backlog of accepted payments.
// Usage: npm run bench:drain [-- --waiting 500000]
import { parseArgs } from 'node:util';
import { ALLOW_LOOPBACK, payonceSending } from './support/contenders.js';
import { copyPayment } from './support/copies.js';
import { accepting } from './support/measures.js';
import { peakMegabytes, Stage } from './support/stage.js';

const { values } = parseArgs({ options: { waiting: { type: 'string', default: '500000' } } });
const WAITING = Number(values.waiting);

await Stage.run(async (stage) => {
  const { databaseUrl, keys, outside, serve, stop } = await payonceSending(stage);
  await stop();
  const api = await serve('api');
  await accepting({ ...api, keys }, { connections: 1, count: 1 });
  await api.stop();
  const [{ id }] = await stage.query(databaseUrl, 'SELECT id FROM operations');
  await copyPayment(stage, databaseUrl, id, WAITING - 1);

  const startedAt = performance.now();
  let worker;
  await outside.awaitWebhooks(async () => {
    worker = await serve('api,relay,worker', ALLOW_LOOPBACK);
    return WAITING;
  });
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(`${WAITING} payments and their webhooks took ${seconds} s.`);
  console.log(`The peak of resident memory was ${peakMegabytes(worker.pid)} MB.`);
});
process.exit();
