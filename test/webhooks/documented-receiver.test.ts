import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createDatabase } from '../support/database.js';
import { WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { attemptsOf, shopWithReceiver } from './support.js';

const system = useSystem({ env: WEBHOOK_ENV });

function printedIn(language) {
  const page = readFileSync('docs/webhooks.md', 'utf8');
  return new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(page)[1];
}

async function startDocumentedReceiver(secret) {
  const database = await createDatabase('template0');
  system.onStop(() => database.drop());
  await database.query(printedIn('sql'));
  const child = spawn(process.execPath, ['--input-type=module', '--eval', printedIn('js')], {
    env: { SHOP_DATABASE_URL: database.url, WEBHOOK_SECRET: secret, PORT: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  system.onStop(() => child.kill() && once(child, 'close'));
  const [, port] = /port: (\d+)/.exec(await once(child.stdout, 'data'));
  return { database, url: `http://127.0.0.1:${port}/webhooks` };
}

test('the receiver in the docs verifies, drops repeats and keeps the newest state', async () => {
  const { shop, receiver } = await shopWithReceiver(system);
  shop.provider.onSend = (apply) => apply({ status: 'confirmed' });
  const payment = await shop.pay();
  const older = await receiver.gets('payment.confirmed', payment);
  shop.provider.update(payment, { status: 'completed' });
  const newer = await receiver.gets('payment.completed', payment);

  const { database, url } = await startDocumentedReceiver(receiver.secret);
  const { headers, text } = receiver.requests[0];
  const tampered = { method: 'POST', headers, body: text.replace('"1000"', '"9000"') };
  expect((await fetch(url, tampered)).status).toBe(400);

  await shop.patch(receiver.path, { url }).expect(200);
  for (const [event, count] of [
    [newer, 2],
    [newer, 3],
    [older, 2],
  ]) {
    await shop.post(`/events/${event.id}/replay`).expect(200);
    expect((await attemptsOf(shop, event, count)).at(-1)).toMatchObject({ status: 204 });
  }
  expect(await database.query('SELECT FROM seen_events')).toHaveLength(2);
  expect(await database.query('SELECT * FROM latest')).toEqual([
    { id: payment.id, version: newer.data.version, status: 'completed' },
  ]);
});
