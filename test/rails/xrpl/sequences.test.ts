import { hashes } from 'xrpl';
import { eventually, times } from '../../support/eventually.js';
import { useSystem } from '../../support/system.js';
import { FLAGS, Ledger } from './ledger.js';
import { reply } from './server.js';
import { newAddress, newWallet, XRP } from './wallet.js';

const system = useSystem();

const distinct = (transactions, field) => [...new Set(transactions.map((each) => each[field]))];
const isPayment = ({ TransactionType }) => TransactionType === 'Payment';
const typesIn = ({ transactions }) => transactions.map(({ fields }) => fields.TransactionType);

/** A payout that the server has lost, on a ledger that closes only when the test says. */
async function lostPayout(options = {}) {
  const wallet = await newWallet(system, options);
  wallet.server.closing = false;
  wallet.drop();
  const payment = await wallet.payOut();
  return { wallet, payment, sent: await wallet.submits(1) };
}

describe('a transaction that vanishes', () => {
  test.concurrent('is sent again as the same bytes', async () => {
    const { wallet, payment } = await lostPayout();
    await wallet.submits(2);
    Object.assign(wallet.server, { on: {}, closing: true });
    await wallet.reaches(payment, 'completed');
    expect(wallet.server.submitted[1].blob).toBe(wallet.server.submitted[0].blob);
    expect(wallet.ledger.transactions).toHaveLength(1);
  });

  test.concurrent(
    'is signed again with its Sequence once expired, and any hash finds it',
    async () => {
      const { wallet, payment, sent } = await lostPayout();
      wallet.drop(({ blob }) => blob === sent.blob);
      wallet.ledger.close(25);
      wallet.server.closing = true;
      const paid = await wallet.reaches(payment, 'completed');

      const expiredHash = hashes.hashSignedTx(sent.blob);
      expect(paid.provider_id).not.toBe(expiredHash);
      expect(distinct(wallet.server.submitted, 'Sequence')).toEqual([sent.Sequence]);
      for (const q of [expiredHash, paid.provider_id]) {
        const { data } = await system.admin.read('/admin/search', { q });
        expect(data).toMatchObject([{ payment_id: payment.id }]);
      }
    },
  );

  test.concurrent('and lands in its very last ledger is completed', async () => {
    const { wallet, payment, sent } = await lostPayout();
    wallet.ledger.close(sent.LastLedgerSequence - wallet.ledger.validated.index - 1);
    expect(wallet.ledger.submit(sent.blob).result).toBe('tesSUCCESS');
    wallet.ledger.close(10);
    await wallet.reaches(payment, 'completed');
  });

  test.concurrent('for good fails, its gap is filled, and those behind it are paid', async () => {
    const { wallet, payment, sent } = await lostPayout({ settings: { poll_ms: 20 } });
    wallet.drop((each) => isPayment(each) && each.Sequence === sent.Sequence);
    const later = await times(3, () => wallet.payOut());
    wallet.server.on.server_info = (answer) => {
      const isWaiting = wallet.ledger.transactions.length === 0;
      wallet.ledger.close(isWaiting && isPayment(wallet.server.submitted.at(-1)) ? 7 : 1);
      return answer();
    };

    const { failure } = await wallet.reaches(payment, 'failed');
    expect(failure.code).toBe('provider_unavailable');
    for (const each of later) await wallet.reaches(each, 'completed');
    expect(typesIn(wallet.ledger)).toEqual(['AccountSet', 'Payment', 'Payment', 'Payment']);
    expect(await wallet.balance()).toBe(
      wallet.ledger.balanceOf(wallet.signer.address) - 1000n * XRP,
    );
  });

  test.concurrent('does not fail for expiries that it had no chance to avoid', async () => {
    const wallet = await newWallet(system);
    wallet.server.closing = false;
    wallet.ledger.loadFactor = 2000;
    await wallet.payOut();
    const { Sequence } = await wallet.submits(1);
    const behind = await wallet.payOut();
    const expiries = () =>
      distinct(
        wallet.server.submitted.filter((each) => each.Sequence > Sequence),
        'LastLedgerSequence',
      );

    // The first holds its place in the queue, and so the second is next in line at every expiry.
    const [first] = wallet.ledger.queue;
    first.fields = { ...first.fields, Fee: '10', LastLedgerSequence: Infinity };
    wallet.ledger.loadFactor = 2;
    wallet.drop();
    for (let count = 1; count <= 8; count += 1) {
      await eventually(() => expect(expiries().length).toBeGreaterThanOrEqual(count));
      wallet.ledger.close(21);
    }
    wallet.ledger.loadFactor = 1;
    Object.assign(wallet.server, { on: {}, closing: true });
    await wallet.reaches(behind, 'completed');
  });
});

describe('a cancel', () => {
  test.concurrent('outbids a queued payout, and the fee of that is in the ledger', async () => {
    const wallet = await newWallet(system);
    wallet.server.closing = false;
    wallet.server.info = { load_factor: 1 };
    wallet.ledger.loadFactor = 5;
    const payment = await wallet.payOut();
    await wallet.submits(1);
    await eventually(() => wallet.post(`/payments/${payment.id}/cancel`).expect(200));
    await eventually(() =>
      expect(wallet.ledger.queue[0].fields.TransactionType).toBe('AccountSet'),
    );
    wallet.ledger.loadFactor = 1;
    wallet.server.closing = true;

    const { fee } = await wallet.reaches(payment, 'canceled');
    expect(typesIn(wallet.ledger)).toEqual(['AccountSet']);
    expect(await wallet.balance()).toBe(-BigInt(fee));
    await wallet.paidOut();
  });

  test.concurrent('that loses to the payout leaves it completed', async () => {
    const { wallet, payment, sent } = await lostPayout();
    await wallet.post(`/payments/${payment.id}/cancel`).expect(200);
    await eventually(() => expect(wallet.server.submitted.every(isPayment)).toBe(false));
    wallet.ledger.submit(sent.blob);
    wallet.ledger.close();
    await wallet.reaches(payment, 'completed');
  });
});

describe('a signer that something else uses', () => {
  test.concurrent('pauses the connection until an admin accepts the new Sequence', async () => {
    const wallet = await newWallet(system);
    wallet.intrude();
    await wallet.paidOut();
    wallet.intrude();
    const { sequence } = wallet.ledger.accounts.get(wallet.signer.address);
    await eventually(async () =>
      expect((await wallet.inspect()).chain.next_sequence).toBe(sequence),
    );

    const payment = await wallet.payOut();
    const { summary } = await wallet.caseOpens('connection_fault');
    expect(summary).toContain(`set resume_sequence to ${sequence}`);
    await wallet.change({ paused: false });
    await eventually(async () => expect((await wallet.inspect()).paused).toBe(true));
    expect(distinct(wallet.server.submitted, 'Sequence')).toHaveLength(1);

    await wallet.change({ paused: false, settings: { resume_sequence: sequence } });
    await wallet.reaches(payment, 'completed');
    expect(await wallet.cases()).toEqual([]);

    wallet.intrude();
    await wallet.payOut();
    await eventually(async () => expect((await wallet.inspect()).paused).toBe(true));
  });

  test.concurrent.each([
    ['a transaction', { TransactionType: 'AccountSet' }],
    ['tickets', { TransactionType: 'TicketCreate', TicketCount: 1 }],
  ])('fails a payout whose Sequence went to %s, and pauses', async (_, fields) => {
    const { wallet, payment } = await lostPayout();
    const second = await wallet.payOut();
    await eventually(() => expect(distinct(wallet.server.submitted, 'Sequence')).toHaveLength(2));
    const hash = wallet.intrude(fields);

    const failed = await wallet.reaches(fields.TicketCount ? second : payment, 'failed');
    expect(failed.failure.detail).toContain(hash);
    expect(failed.fee).toBeNull();
    expect((await wallet.inspect()).paused).toBe(true);
  });
});

describe("a gap in the server's history", () => {
  async function paidInGap() {
    const { wallet, payment, sent } = await lostPayout();
    const gap = wallet.ledger.validated.index + 1;
    wallet.server.lacks = (index) => index === gap;
    const { hash } = wallet.ledger.submit(sent.blob);
    wallet.ledger.close(30);
    const { summary } = await wallet.caseOpens('outcome_unknown');
    expect(summary).toContain(`lacks ledgers ${gap} to ${gap}`);
    expect(await wallet.current(payment)).toMatchObject({ status: 'unknown' });
    return { wallet, payment, hash };
  }

  async function lostInGap() {
    const { wallet, payment, sent } = await lostPayout();
    wallet.server.lacks = (index) => index === sent.LastLedgerSequence;
    wallet.ledger.close(30);
    await wallet.caseOpens('outcome_unknown');
    Object.assign(wallet.server, { on: {}, closing: true });
    return { wallet, payment };
  }

  test.concurrent('leaves a payout unknown until another server shows it', async () => {
    const { wallet, payment } = await paidInGap();
    await wallet.useFullServer();
    await wallet.reaches(payment, 'completed');
    expect(await wallet.cases()).toEqual([]);
  });

  test.concurrent('can be resolved by an operator once the Sequence is used', async () => {
    const { wallet, payment, hash } = await paidInGap();
    await system.admin
      .act(payment, 'resolve', { outcome: 'completed', provider_id: hash })
      .expect(200);
    await wallet.reaches(payment, 'completed');
    expect(await wallet.cases()).toEqual([]);
  });

  test.concurrent(
    'cannot be resolved while the Sequence is unused, but can be canceled',
    async () => {
      const { wallet, payment } = await lostInGap();
      await system.admin.act(payment, 'resolve', { outcome: 'failed' }).expect(409);
      await system.admin.act(payment, 'cancel').expect(200);
      await wallet.reaches(payment, 'canceled');
      await wallet.paidOut();
      expect(typesIn(wallet.ledger)).toEqual(['AccountSet', 'Payment']);
    },
  );

  test.concurrent('holds back a lost payout until another server proves it lost', async () => {
    const { wallet, payment } = await lostInGap();
    await wallet.useFullServer();
    await wallet.reaches(payment, 'completed');
    expect(wallet.ledger.transactions).toHaveLength(1);
  });
});

describe('an answer that is no proof', () => {
  test.concurrent.each([
    [
      'covers fewer ledgers than were asked',
      (result) => ({ ...result, ledger_index_min: 10 ** 9, transactions: [] }),
    ],
    [
      'is not validated',
      (result) => ({
        ...result,
        transactions: result.transactions.map((entry) => ({
          ...entry,
          validated: false,
          meta: { TransactionResult: 'tecNO_DST' },
        })),
      }),
    ],
  ])('because it %s is asked for again', async (_, spoil) => {
    const wallet = await newWallet(system);
    wallet.server.on.account_tx = (answer) => reply(spoil(answer()[1].result));
    const payment = await wallet.payOut();
    await wallet.caseOpens('outcome_unknown');
    wallet.server.on = {};
    await wallet.reaches(payment, 'completed');
  });

  test.concurrent("because it is another network's signs nothing there", async () => {
    const { wallet, payment } = await lostPayout();
    const other = Object.assign(new Ledger(), { networkId: 2 });
    other.credit(wallet.signer.address, 1000n * XRP);
    other.close(50);
    wallet.server.network = other;
    expect((await wallet.caseOpens('connection_fault')).summary).toMatch(/network 2, not 1/);
    await wallet.reaches(payment, 'unknown');
    expect(distinct(wallet.server.submitted, 'blob')).toHaveLength(1);
  });

  test.concurrent("because a stranger copied the payout's InvoiceID is ignored", async () => {
    const { wallet, payment, sent } = await lostPayout();
    const stranger = newAddress();
    wallet.ledger.credit(stranger, 10n * XRP);
    const copy = { ...sent, Account: stranger, Destination: wallet.signer.address };
    wallet.ledger.apply({ fields: copy, hash: 'C'.repeat(64) });
    wallet.ledger.update(sent.Destination, { flags: FLAGS.requireTag });
    wallet.ledger.submit(sent.blob);
    wallet.ledger.close();
    const { failure } = await wallet.reaches(payment, 'failed');
    expect(failure.provider_code).toBe('tecDST_TAG_NEEDED');
  });
});
