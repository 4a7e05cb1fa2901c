import { classicAddressToXAddress, Wallet } from 'xrpl';
import { eventually, times } from '../../support/eventually.js';
import { ended, reconcile, startRun } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { BASE_RESERVE, FLAGS, OWNER_RESERVE } from './ledger.js';
import { reply } from './server.js';
import { FEE, newAddress, newWallet, payout, XRP } from './wallet.js';

const system = useSystem();

describe('a payout', () => {
  test.concurrent.each(['ed25519', 'ecdsa-secp256k1'])(
    'signed with an %s key arrives, and its hash and fee are recorded',
    async (algorithm) => {
      const wallet = await newWallet(system, { signer: Wallet.generate(algorithm) });
      const address = newAddress();
      const paid = await wallet.paidOut({ address, tag: 0 }, 5n * XRP);

      const [{ hash, fields }] = wallet.ledger.transactions;
      expect(fields).toMatchObject({ Destination: address, DestinationTag: 0, Fee: String(FEE) });
      expect(wallet.ledger.balanceOf(address)).toBe(5n * XRP);
      expect(paid).toMatchObject({ provider_id: hash, fee: String(FEE) });
      expect(await wallet.balance()).toBe(-5n * XRP - FEE);
    },
  );

  test.concurrent('of more than 2^53 drops is exact', async () => {
    const wallet = await newWallet(system, { funds: 10n ** 17n });
    const paid = await wallet.paidOut(newAddress(), 2n ** 53n + 1n);
    expect(wallet.ledger.balanceOf(paid.destination.address)).toBe(2n ** 53n + 1n);
  });

  test.concurrent('is not completed by tesSUCCESS until a validated ledger has it', async () => {
    const wallet = await newWallet(system);
    wallet.server.closing = false;
    const payment = await wallet.payOut();
    await wallet.submits(1);
    await wallet.looks(5);
    expect(await wallet.current(payment)).toMatchObject({ status: 'processing', fee: null });

    wallet.ledger.close();
    await wallet.reaches(payment, 'completed');
  });

  test.concurrent(
    'names its network in what it signs, where the network requires that',
    async () => {
      const wallet = await newWallet(system, { settings: { network_id: 21_338 } });
      wallet.ledger.networkId = 21_338;
      expect(await wallet.paidOut()).toMatchObject({ livemode: false });
    },
  );

  test.concurrent.each([
    ['less than was asked', '1', 'amount_mismatch'],
    ['an amount that the ledger does not give', 'unavailable', 'outcome_unknown'],
  ])('that delivers %s is not completed', async (_, delivered, kind) => {
    const wallet = await newWallet(system);
    wallet.server.on.account_tx = (answer) => {
      const [status, body] = answer();
      for (const { meta } of body.result.transactions) meta.delivered_amount = delivered;
      return [status, body];
    };
    const payment = await wallet.payOut();
    await wallet.caseOpens(kind);
    expect(await wallet.current(payment)).toMatchObject({ status: 'unknown' });
  });

  test.concurrent(
    'leaves the seed, the URL and the signed bytes out of all that is shown',
    async () => {
      const wallet = await newWallet(system);
      const paid = await wallet.paidOut();
      const shown = [await system.admin.timeline(paid), await wallet.inspect(), system.server.log];
      for (const secret of [
        wallet.signer.seed,
        wallet.server.url,
        wallet.server.submitted[0].blob,
      ]) {
        expect(JSON.stringify(shown)).not.toContain(secret);
      }
    },
  );
});

test.concurrent('one reading of a ledger serves every payout in it', async () => {
  const wallet = await newWallet(system);
  wallet.server.closing = false;
  const payments = await times(10, () => wallet.payOut());
  await eventually(() => expect(wallet.ledger.open).toHaveLength(10));
  wallet.ledger.close();

  for (const payment of payments) await wallet.reaches(payment, 'completed');
  expect(wallet.server.count('account_tx')).toBe(1);
});

describe('a destination', () => {
  test.concurrent(
    'is one request as an X-address and as a classic address with a tag',
    async () => {
      const wallet = await newWallet(system);
      const address = newAddress();
      const post = (destination) => wallet.post('/payments', payout(destination), 'one-key');
      const first = await post({ address: classicAddressToXAddress(address, 7, false) }).expect(
        201,
      );
      expect(first.body.destination).toEqual({ address, tag: 7 });

      expect((await post({ address, tag: 7 })).body.id).toBe(first.body.id);
      await post({ address, tag: 0 }).expect(422);
      await post({ address }).expect(422);
      await wallet.reaches(first.body, 'completed');
      expect(wallet.ledger.transactions).toMatchObject([{ fields: { DestinationTag: 7 } }]);
    },
  );

  test.concurrent('that could never be paid is refused, naming the field', async () => {
    const wallet = await newWallet(system, { settings: { network_id: 0 } });
    const address = newAddress();
    const refusals = [
      ['destination.address', payout(address.toLowerCase())],
      ['destination.address', payout('r'.repeat(50_000))],
      ['destination.address', payout(wallet.signer.address)],
      ['destination.address', payout(classicAddressToXAddress(address, false, true))],
      ['destination.address', payout({})],
      ['destination.tag', payout({ address: classicAddressToXAddress(address, 1, false), tag: 2 })],
      ['destination.tag', payout({ address, tag: 2 ** 32 })],
      ['destination.tag', payout({ address, tag: 1.5 })],
      ['destination.memo', payout({ address, memo: '1' })],
      ['amount', payout(address, 10n ** 17n + 1n)],
      ['currency', payout(address, XRP, { currency: 'USD' })],
    ];
    for (const [field, body] of refusals) {
      const answer = await wallet.post('/payments', body).expect(400);
      expect(answer.body.errors).toMatchObject([{ field }]);
    }
  });

  test.concurrent.each([
    ['does not exist, and would get less than the reserve', undefined, /at least 1000000 drops/],
    ['requires a tag', FLAGS.requireTag, /requires a tag/],
    ['asks for no XRP', FLAGS.disallowXrp, /not to be sent XRP/],
  ])('that %s fails with no Sequence taken and no fee', async (_, flags, cause) => {
    const wallet = await newWallet(system);
    const address = newAddress();
    if (flags) wallet.ledger.update(address, { flags });
    const failed = await wallet.reaches(await wallet.payOut(address, BASE_RESERVE - 1n), 'failed');
    expect(failed).toMatchObject({ fee: null, failure: { code: 'invalid_destination' } });
    expect(failed.failure.detail).toMatch(cause);
    expect(wallet.server.submitted).toEqual([]);
  });

  test.concurrent('that is marked for a test network is not paid on the main one', async () => {
    const wallet = await newWallet(system);
    const address = classicAddressToXAddress(newAddress(), false, true);
    await wallet.paidOut(address);
    wallet.ledger.networkId = 0;
    await eventually(async () => expect((await wallet.inspect()).chain.network_id).toBe(0));
    const { failure } = await wallet.reaches(await wallet.payOut(address), 'failed');
    expect(failure.code).toBe('invalid_destination');
  });
});

describe('each class of result', () => {
  test.concurrent('tec fails the payout, and its burnt fee is in the ledger', async () => {
    const wallet = await newWallet(system);
    const address = newAddress();
    wallet.ledger.update(address, { flags: FLAGS.depositAuth });
    const { failure } = await wallet.reaches(await wallet.payOut(address), 'failed');
    expect(failure).toMatchObject({
      code: 'invalid_destination',
      provider_code: 'tecNO_PERMISSION',
    });
    expect(await wallet.balance()).toBe(-FEE);
    await wallet.paidOut();
  });

  test.concurrent('tem fails the payout only once its Sequence is filled', async () => {
    const wallet = await newWallet(system);
    wallet.server.on.submit = (answer) =>
      wallet.server.submitted.at(-1).Amount === '3000000'
        ? reply({ engine_result: 'temBAD_AMOUNT' })
        : answer();
    const malformed = await wallet.payOut(newAddress(), 3n * XRP);
    await wallet.submits(1);
    await wallet.paidOut();

    const { failure, fee } = await wallet.reaches(malformed, 'failed');
    const [filler, later] = wallet.ledger.transactions.map(({ fields }) => fields);
    expect(failure.provider_code).toBe('temBAD_AMOUNT');
    expect(filler).toMatchObject({ TransactionType: 'AccountSet', Fee: fee });
    expect(await wallet.balance()).toBe(-2n * XRP - BigInt(filler.Fee) - BigInt(later.Fee));
  });

  test.concurrent.each(['tecNO_DST', 'tefPAST_SEQ', 'telINSUF_FEE_P', 'terQUEUED', 'xyzNEW'])(
    '%s as the answer to a submission decides nothing',
    async (engine_result) => {
      const wallet = await newWallet(system);
      wallet.server.on.submit = (answer) => answer() && reply({ engine_result });
      await wallet.paidOut();
      expect(wallet.ledger.transactions).toHaveLength(1);
    },
  );
});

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
