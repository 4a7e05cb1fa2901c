import { eventually } from '../../support/eventually.js';
import { createDatabase } from '../../support/database.js';
import { System } from '../../support/system.js';
import { newWallet } from './wallet.js';

const system = new System();
afterAll(() => system.stop());

/** Each is a wallet with one payout that is open in the backup, and more history after it. */
const STORIES = {
  paid: {},
  neverSent: { sent: false },
  inFlight: { lost: true },
  signedAgain: { lost: true, sentBeforeBackup: true },
  inGap: {},
};
const wallets = {};
const payments = {};

const sentFor = (name) =>
  wallets[name].server.submitted.filter(
    ({ Destination }) => Destination === payments[name].destination.address,
  );
const received = (name) => wallets[name].ledger.balanceOf(payments[name].destination.address);
const each = (work) =>
  Promise.all(Object.entries(STORIES).map(([name, story]) => work(name, story)));

async function backUp() {
  await system.server.stop();
  const backup = await createDatabase(system.database.name);
  system.onStop(() => backup.drop());
  await system.spawn();
  return backup;
}

async function restore(backup) {
  await system.server.stop();
  await system.spawn({ env: { DATABASE_URL: backup.url } });
}

beforeAll(async () => {
  await system.start();
  await each(async (name, { lost, sentBeforeBackup }) => {
    const wallet = (wallets[name] = await newWallet(system));
    await wallet.paidOut();
    wallet.server.closing = !lost;
    if (lost) wallet.drop();
    await wallet.change({ paused: !sentBeforeBackup });
    payments[name] = await wallet.payOut();
    if (sentBeforeBackup) await eventually(() => expect(sentFor(name)).not.toEqual([]));
  });
  const backup = await backUp();

  wallets.signedAgain.ledger.close(25);
  Object.assign(wallets.signedAgain.server, { on: {}, closing: true });
  await each(async (name, { sent = true, lost, sentBeforeBackup }) => {
    if (sent) await wallets[name].change({ paused: false });
    if (sent) await eventually(() => expect(sentFor(name)).not.toEqual([]));
    if (sent && (!lost || sentBeforeBackup))
      await wallets[name].reaches(payments[name], 'completed');
  });

  const { ledger, server } = wallets.inGap;
  server.lacks = (index) => index === ledger.transactions[1].index;
  server.closing = false;
  await restore(backup);
  await each((name) => name !== 'inGap' && wallets[name].change({ paused: false }));
}, 240_000);

describe('after a backup is restored, a payout', () => {
  test.concurrent.each([
    ['that was signed and paid since', 'paid'],
    ['that was paid under a hash that is now forgotten', 'signedAgain'],
  ])('%s is found by its InvoiceID', async (_, name) => {
    const { provider_id } = await wallets[name].reaches(payments[name], 'completed');
    expect(provider_id).toBe(wallets[name].ledger.transactions[1].hash);
    expect(received(name)).toBe(BigInt(payments[name].amount));
  });

  test.concurrent('that was never sent is paid, once anything forgotten has expired', async () => {
    await wallets.neverSent.reaches(payments.neverSent, 'unknown');
    wallets.neverSent.ledger.close(45);
    await wallets.neverSent.reaches(payments.neverSent, 'completed');
    expect(received('neverSent')).toBe(BigInt(payments.neverSent.amount));
  });

  test.concurrent('whose forgotten transaction could still land is not signed again', async () => {
    const wallet = wallets.inFlight;
    await wallet.reaches(payments.inFlight, 'unknown');
    const forgotten = sentFor('inFlight');
    wallet.ledger.close(forgotten[0].LastLedgerSequence - wallet.ledger.validated.index - 1);
    await system.admin.act(payments.inFlight, 'resolve', { outcome: 'failed' }).expect(409);
    await wallet.looks(2);
    wallet.ledger.submit(forgotten[0].blob);
    wallet.ledger.close();
    await system.admin.act(payments.inFlight, 'recheck').expect(200);

    await wallet.reaches(payments.inFlight, 'completed');
    expect(sentFor('inFlight')).toEqual(forgotten);
  });

  test.concurrent(
    'that a gap hides is left to an operator, with the connection paused',
    async () => {
      const wallet = wallets.inGap;
      const resolve = () => system.admin.act(payments.inGap, 'resolve', { outcome: 'completed' });
      await wallet.caseOpens('outcome_unknown');
      expect((await wallet.caseOpens('connection_fault')).summary).toMatch(/restored/);
      await resolve().expect(409);

      wallet.ledger.close(45);
      await eventually(() => resolve().expect(200));
      expect(received('inGap')).toBe(BigInt(payments.inGap.amount));
    },
  );
});
