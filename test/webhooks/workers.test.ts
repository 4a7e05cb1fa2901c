import { times } from '../support/eventually.js';
import { SILENCE } from '../support/http-server.js';
import { WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { attemptsOf, drained, eventOfPayment, idsOf, shopWithReceiver } from './support.js';

// The first process only serves the API. Each test brings its own workers.
const system = useSystem({ env: { ...WEBHOOK_ENV, PAYONCE_WEBHOOK_TIMEOUT: '5m' }, roles: 'api' });
afterEach(() => Promise.all(system.processes.slice(1).map((process) => process.stop())));

test('a worker killed in mid-delivery loses nothing and invents nothing', async () => {
  const worker = await system.spawn({ roles: 'worker' });
  const { shop, receiver } = await shopWithReceiver(system, () => SILENCE);
  const events = await times(20, () => eventOfPayment(shop));
  await receiver.hasHad(16);
  await worker.stop('SIGKILL');

  receiver.onRequest = () => [200];
  await system.spawn({ roles: 'worker' });
  await drained(system, receiver);
  expect(idsOf(receiver.events.slice(16))).toEqual(idsOf(events));
  expect(new Set(receiver.requests.map(({ text }) => text)).size).toBe(20);
  expect((await shop.read('/events', { limit: 100 })).data).toHaveLength(20);
});

test('under default settings a private address is neither dialled nor registered', async () => {
  const strict = await system.spawn({ env: { PAYONCE_WEBHOOK_ALLOW: '' } });
  const { shop, receiver } = await shopWithReceiver(system);
  const { port } = new URL(receiver.url);
  await shop.create('/webhook-endpoints', { url: `http://localhost:${port}` });

  const event = await eventOfPayment(shop);
  await drained(system, receiver);
  expect(receiver.requests).toEqual([]);
  for (const attempt of await attemptsOf(shop, event, 6)) {
    expect(attempt).toMatchObject({ status: null, error: expect.stringContaining('public') });
  }

  for (const host of ['127.0.0.1', 'localhost', '0x7f.1', '[::ffff:127.0.0.1]']) {
    const request = { url: `https://${host}:${port}` };
    await shop.at(strict).post('/webhook-endpoints', request).expect(400);
    await shop.at(strict).patch(receiver.path, request).expect(400);
  }
});
