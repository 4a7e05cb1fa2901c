import { Wallet } from 'xrpl';
import { eventually, times } from '../../support/eventually.js';
import { ended, reconcile, startRun } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { stopWork } from '../shortcuts.js';
import { BASE_RESERVE, FLAGS, OWNER_RESERVE } from './ledger.js';
import { FEE, newAddress, newWallet, XRP } from './wallet.js';

const system = useSystem();

describe('funds', () => {
  test.concurrent(
    'a payout that would eat into the reserve waits, with a case, for funding',
    async () => {
      const wallet = await newWallet(system, { funds: 2n * XRP + FEE + BASE_RESERVE });
      wallet.ledger.update(wallet.signer.address, { ownerCount: 1 });
      const payment = await wallet.payOut();
      expect((await wallet.caseOpens('connection_fault')).summary).toMatch(/reserve. Fund it/);
      expect(wallet.server.submitted).toEqual([]);

      wallet.ledger.credit(wallet.signer.address, OWNER_RESERVE);
      await wallet.reaches(payment, 'completed');
      expect(await wallet.cases()).toEqual([]);
    },
  );

  test.concurrent('what is signed and not yet at the server counts as spent', async () => {
    const wallet = await newWallet(system, { funds: 8n * XRP });
    wallet.server.closing = false;
    wallet.drop();
    await times(6, () => wallet.payOut());
    await wallet.caseOpens('connection_fault');
    await wallet.submits(3);
    await wallet.looks(5);
    expect(new Set(wallet.server.submitted.map(({ Sequence }) => Sequence)).size).toBe(3);
    await stopWork(system, wallet);
  });

  test.concurrent('an operator sees the address, its funds and what blocks it', async () => {
    const wallet = await newWallet(system, { funds: 0n });
    const { address } = wallet.signer;
    expect((await wallet.inspect()).chain).toMatchObject({
      address,
      blocked_by: `The account ${address} does not exist yet. Fund it.`,
    });

    wallet.ledger.credit(address, 10n * XRP);
    const funds = [
      { currency: 'XRP', balance: '10000000', reserve: '1000000', spendable: '9000000' },
    ];
    await eventually(async () =>
      expect((await wallet.inspect()).chain).toMatchObject({ funds, blocked_by: null }),
    );
  });

  test.concurrent(
    'no fee above max_fee is signed, and a payout outlasts a costly spell',
    async () => {
      const wallet = await newWallet(system, { settings: { max_fee: '50', poll_ms: 10 } });
      wallet.ledger.loadFactor = 100;
      const payment = await wallet.payOut();
      expect((await wallet.caseOpens('stuck')).summary).toMatch(/above max_fee/);

      wallet.ledger.loadFactor = 1;
      await wallet.reaches(payment, 'completed');
      expect(Math.max(...wallet.server.submitted.map(({ Fee }) => Number(Fee)))).toBe(50);
    },
  );
});

describe('a connection', () => {
  const unavailable = () => [503, 'Server is overloaded'];

  test.concurrent.each([
    [
      'is on another network',
      ({ server }) => (server.info = { network_id: 2 }),
      /network 2, not 1/,
    ],
    ['is syncing', ({ server }) => (server.info = { server_state: 'syncing' }), /not in step/],
    ['has fallen behind', ({ server }) => (server.age = 120), /not in step/],
    ['is overloaded', ({ server }) => (server.on.server_info = unavailable), /HTTP 503/],
  ])('whose server %s signs nothing until it is mended', async (_, spoil, cause) => {
    const wallet = await newWallet(system, { settings: { network_id: 1 } });
    spoil(wallet);
    const payment = await wallet.payOut();
    expect((await wallet.caseOpens('connection_fault')).summary).toMatch(cause);
    expect(wallet.server.submitted).toEqual([]);

    Object.assign(wallet.server, { info: {}, age: 1, on: {} });
    await wallet.reaches(payment, 'completed');
    expect(await wallet.cases()).toEqual([]);
  });

  test.concurrent('whose key is disabled signs nothing', async () => {
    const wallet = await newWallet(system);
    wallet.ledger.update(wallet.signer.address, { flags: FLAGS.disableMaster });
    await wallet.payOut();
    expect((await wallet.caseOpens('connection_fault')).summary).toMatch(/disabled the key/);
    expect(wallet.server.submitted).toEqual([]);
  });

  test.concurrent('keeps its signer and network, and shares its signer with no other', async () => {
    const { id, connection, server, signer } = await newWallet(system);
    const add = (settings) =>
      system.admin.post(`/admin/merchants/${id}/connections`, {
        name: 'other',
        rail: 'xrpl',
        settings: { rpc_url: server.url, ...settings },
      });
    expect((await add({ seed: signer.seed, network_id: 1 })).body.code).toBe('signer_in_use');
    expect((await add({ seed: `${signer.seed}x` })).body.errors).toMatchObject([
      { field: 'settings.seed' },
    ]);
    for (const settings of [{ seed: Wallet.generate().seed }, { network_id: 2 }]) {
      await system.admin.patch(`/admin/connections/${connection.id}`, { settings }).expect(400);
    }
  });
});

describe('reconciliation', () => {
  test.concurrent('is clean after a payout, a decline and a cancel, with their fees', async () => {
    const wallet = await newWallet(system);
    await wallet.bookFunds();
    const closed = newAddress();
    wallet.ledger.update(closed, { flags: FLAGS.depositAuth });
    await wallet.paidOut();
    await wallet.reaches(await wallet.payOut(closed), 'failed');

    wallet.server.closing = false;
    wallet.drop(({ TransactionType }) => TransactionType === 'Payment');
    const lost = await wallet.payOut();
    await eventually(() =>
      expect(wallet.server.submitted.at(-1).Destination).toBe(lost.destination.address),
    );
    await wallet.post(`/payments/${lost.id}/cancel`).expect(200);
    wallet.server.closing = true;
    await wallet.reaches(lost, 'canceled');
    expect(await reconcile(system, wallet.connection)).toEqual([]);
  });

  test.concurrent(
    "finds another's payment from the wallet, and the funds that it took",
    async () => {
      const wallet = await newWallet(system);
      await wallet.bookFunds();
      const hash = wallet.intrude({
        TransactionType: 'Payment',
        Destination: newAddress(),
        Amount: '5000000',
      });
      const found = await reconcile(system, wallet.connection);
      expect(found.sort((a, b) => a.kind.localeCompare(b.kind))).toMatchObject([
        { kind: 'balance_mismatch' },
        { kind: 'missing_here', provider_id: hash },
      ]);
    },
  );

  test.concurrent.each([
    ['has a gap', (index) => index === 1002, /lacks ledgers 1002 to 1002/],
    ['starts too late', (index) => index <= 1002, /does not reach back/],
  ])('fails, and is not clean, when the history %s', async (_, lacks, cause) => {
    const wallet = await newWallet(system);
    wallet.ledger.close(5);
    wallet.server.lacks = lacks;
    const run = await ended(system, await startRun(system, wallet.connection));
    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(cause) });
  });
});
