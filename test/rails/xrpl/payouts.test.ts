import { classicAddressToXAddress, Wallet } from 'xrpl';
import { eventually, times } from '../../support/eventually.js';
import { useSystem } from '../../support/system.js';
import { BASE_RESERVE, FLAGS } from './ledger.js';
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
