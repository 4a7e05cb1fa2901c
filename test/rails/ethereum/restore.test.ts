import { createDatabase } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { useSystem } from '../../support/system.js';
import { broadcasts, newTreasury } from './treasury.js';

const system = useSystem();

/** Stops the server, and starts another on a database. */
async function restartOn(database, meanwhile = async () => {}) {
  await system.server.stop();
  const result = await meanwhile();
  system.env.DATABASE_URL = database.url;
  await system.spawn();
  return result;
}

let unsent, sent, unsentPayout, sentPayout, forgottenHash;

// The backup has one payout with no nonce yet, and one in the pool. Afterwards the first is sent and
// the second is called off, and the restore forgets both.
beforeAll(async () => {
  [unsent, sent] = await Promise.all([newTreasury(system), newTreasury(system)]);
  await unsent.change({ paused: true }).expect(200);
  [unsentPayout, sentPayout] = await Promise.all([unsent.payOut(), sent.payOut()]);
  await sent.chain.pooled();
  const backup = await restartOn(system.database, () => createDatabase(system.database.name));
  system.onStop(() => backup.drop());
  await backup.query('UPDATE connections SET paused = false');

  await unsent.change({ paused: false }).expect(200);
  [{ hash: forgottenHash }] = await unsent.chain.pooled();
  await sent.cancel(sentPayout);
  await eventually(async () => expect(await sent.chain.pool()).toMatchObject([{ value: '0x0' }]));
  await restartOn(backup, async () => (unsent.proxy.requests = []));
});

test('a payout that was sent after the backup is not sent again', async () => {
  const attest = (fields) => system.admin.act(unsentPayout, 'resolve', fields);
  await unsent.caseOpens('outcome_unknown');
  expect(await unsent.inspect()).toMatchObject({ paused: true });
  expect((await attest({ outcome: 'failed' }).expect(409)).body.detail).toContain('final');

  await unsent.chain.finalize();
  await unsent.change({ paused: false }).expect(200);
  await eventually(() => attest({ outcome: 'completed', provider_id: forgottenHash }).expect(200));
  expect(unsent.proxy.requests.filter(broadcasts)).toEqual([]);

  await unsent.ends(await unsent.payOut(), 'completed');
  expect(await unsent.received(unsentPayout)).toBe(1000n);
});

test('a payout whose nonce is in the backup is settled by what used that nonce', async () => {
  expect(await sent.ends(sentPayout, 'failed')).toMatchObject({
    failure: { code: 'canceled_at_provider' },
  });
  expect(await sent.received(sentPayout)).toBe(0n);
  expect(await sent.inspect()).toMatchObject({ paused: false });
  await sent.expectBooksToMatch();
});
