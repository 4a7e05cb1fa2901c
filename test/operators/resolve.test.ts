import { balanceOf, brokenChecks } from '../accounting/books.js';
import { Api } from '../support/api.js';
import { times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';
import {
  countByStatus,
  entriesOf,
  eventsOf,
  goSilent,
  manualEntriesOf,
  QUICK,
  quiet,
  stopPolling,
} from './situations.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const { admin } = system;

const resolve = (operation, outcome, fields = {}) =>
  admin.act(operation, 'resolve', { outcome, ...fields });

async function refusal(operation, outcome, fields = {}) {
  const { body } = await resolve(operation, outcome, fields).expect(409);
  expect(body.code).toBe('not_resolvable');
  return body.detail;
}

/** An unknown payment past its quiet period, which no worker is about to look up. */
async function unknownPayment(transfer = {}, fields = {}) {
  const shop = await system.shop({ settings: QUICK });
  goSilent(shop, transfer);
  const payment = await quiet(admin, shop, await shop.pay(fields));
  await stopPolling(system, payment);
  const lookUpsReturn = () => (shop.provider.onLookUp = (answer) => answer());
  return { shop, payment, lookUpsReturn };
}

describe('resolving', () => {
  test.concurrent('by ten operators at once leaves one verdict and one posting', async () => {
    const second = await system.spawn({ roles: 'api' });
    const operators = await times(10, (n) => system.operator('operator', `Desk ${n}`));
    const { shop, payment } = await unknownPayment();
    // Every operator has read the payment before any of them can decide.
    const asked = [];
    shop.provider.onLookUp = () =>
      new Promise((answer) => {
        if (asked.push(answer) >= 10) for (const each of asked) each([501]);
      });
    const answers = await times(10, (n) =>
      (n % 2 ? operators[n].at(second) : operators[n]).act(payment, 'resolve', {
        outcome: 'completed',
        settled_amount: String(900 + n),
      }),
    );

    expect(countByStatus(answers)).toEqual({ 200: 1, 409: 9 });
    const winner = answers.findIndex(({ status }) => status === 200);
    expect(await manualEntriesOf(admin, payment)).toMatchObject([{ actor: `Desk ${winner}` }]);
    expect((await admin.read('/admin/audit', { resource_id: payment.id })).data).toHaveLength(1);
    expect((await entriesOf(admin, payment)).slice(2)).toEqual([
      `charge ${900 + winner} customers → balance`,
    ]);
    expect(await eventsOf(system, payment)).toEqual(['payment.unknown', 'payment.completed']);
    expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
    expect(shop.provider.sends).toHaveLength(1);
  });

  test.concurrent('as failed releases the amount and the reference', async () => {
    const { shop, payment } = await unknownPayment({}, { reference: 'order-1' });
    await resolve(payment, 'failed', { settled_amount: '1' }).expect(400);
    const { body } = await resolve(payment, 'failed').expect(200);

    expect(body).toMatchObject({ status: 'failed', failure: { code: 'resolved_by_operator' } });
    expect(await balanceOf(shop)).toEqual({ balance: '0', pending_in: '0', pending_out: '0' });
    await shop.pay({ reference: 'order-1' });
  });

  test.concurrent(
    'with a settled_amount puts that in the ledger and caps refunds by it',
    async () => {
      const settled = 2n ** 53n + 1n;
      const { shop, payment } = await unknownPayment({}, { amount: String(10n ** 24n) });
      const fields = { settled_amount: String(settled), provider_id: 'tr_1' };
      const { body } = await resolve(payment, 'completed', fields).expect(200);

      expect(body).toMatchObject({ provider_id: 'tr_1', refundable_amount: String(settled) });
      expect(await balanceOf(shop)).toMatchObject({ balance: String(settled), pending_in: '0' });
      await admin.act(payment, 'refunds', { amount: String(settled + 1n) }).expect(409);
      expect((await admin.read('/admin/audit', { resource_id: payment.id })).data).toMatchObject([
        { action: 'payments.resolve', details: { outcome: 'completed', ...fields } },
      ]);
    },
  );

  test.concurrent('a refund cannot take the refunds past their charge', async () => {
    const shop = await system.shop({ settings: QUICK });
    const charge = await shop.paid();
    goSilent(shop);
    const refund = await quiet(admin, shop, await shop.refund(charge, '600'));

    expect(await refusal(refund, 'completed', { settled_amount: '1001' })).toMatch('exceed');
    await resolve(refund, 'completed', { settled_amount: '500' }).expect(200);
    expect(await shop.current(charge)).toMatchObject({
      refunded_amount: '500',
      refundable_amount: '500',
    });
  });

  test.concurrent('wrongly opens a case when the rail later says otherwise', async () => {
    const { shop, payment, lookUpsReturn } = await unknownPayment();
    await resolve(payment, 'failed').expect(200);
    lookUpsReturn();
    await admin.act(payment, 'recheck').expect(200);

    await admin.caseOpens({ payment_id: payment.id, kind: 'discrepancy' });
    expect(await shop.current(payment)).toMatchObject({ status: 'failed' });
  });
});

describe('resolving is refused', () => {
  test.concurrent('for a payment that is not unknown', async () => {
    const shop = await system.shop({ limits: { USD: { approval_above: '1000' } } });
    expect(await refusal(await shop.paid(), 'failed')).toMatch('completed, not unknown');
    expect(await refusal(await shop.pay({ amount: '1001' }), 'completed')).toMatch('held');
  });

  test.concurrent('while an attempt can still take effect', async () => {
    const shop = await system.shop({ settings: { timeout_ms: 300_000 } });
    goSilent(shop);
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id });
    await stopPolling(system, payment);
    for (const outcome of ['completed', 'failed']) {
      expect(await refusal(payment, outcome)).toMatch(shop.provider.sends[0].expires_at);
    }
  });

  test.concurrent.each([
    ['completed', 'failed'],
    ['declined', 'completed'],
    ['pending', 'completed'],
    ['pending', 'failed'],
    ['confirmed', 'completed'],
    ['confirmed', 'failed'],
  ])('when the rail shows %s and the operator says %s', async (status, outcome) => {
    const { shop, payment, lookUpsReturn } = await unknownPayment({ status });
    lookUpsReturn();
    expect(await refusal(payment, outcome)).toMatch(`The rail shows it ${status}`);
    // The refusal prompts a look-up, so the rail's word takes effect instead.
    await shop.reaches(payment, { declined: 'failed', pending: 'processing' }[status] ?? status);
    expect(await manualEntriesOf(admin, payment)).toEqual([]);
  });

  test.concurrent('as completed when the rail proves that nothing happened', async () => {
    const { shop, payment, lookUpsReturn } = await unknownPayment();
    shop.provider.latest.clear();
    lookUpsReturn();
    expect(await refusal(payment, 'completed')).toMatch('it has not happened');
    await resolve(payment, 'failed').expect(200);
  });

  test.concurrent(
    'for any amount but the one that the rail showed, even once it is silent',
    async () => {
      const shop = await system.shop();
      shop.provider.onSend = (apply) => apply({ amount: '999' });
      const payment = await shop.pay();
      await admin.caseOpens({ payment_id: payment.id, kind: 'amount_mismatch' });
      await stopPolling(system, payment);

      for (const onLookUp of [(answer) => answer(), () => [503], () => [501]]) {
        shop.provider.onLookUp = onLookUp;
        expect(await refusal(payment, 'completed')).toMatch('999');
        expect(await refusal(payment, 'failed')).toMatch('shows it completed');
      }
      await resolve(payment, 'completed', { settled_amount: '999' }).expect(200);
      expect(await balanceOf(shop)).toMatchObject({ balance: '999' });
      expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
    },
  );

  test.concurrent('without a settled_amount when the rail moved another currency', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ amount: '7', currency: 'EUR' });
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id, kind: 'amount_mismatch' });
    await stopPolling(system, payment);

    expect(await refusal(payment, 'completed')).toMatch('7 EUR');
    await resolve(payment, 'completed', { settled_amount: '8' }).expect(200);
  });

  test.concurrent('with a provider_id other than the one that the rail gave', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ amount: '999', provider_id: 'tr_real' });
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id });
    await stopPolling(system, payment);

    const naming = (provider_id) => ({ settled_amount: '999', provider_id });
    expect(await refusal(payment, 'completed', naming('tr_typo'))).toMatch('tr_real');
    await resolve(payment, 'completed', naming('tr_real')).expect(200);
  });

  test.concurrent('with a provider_id that backs another payment', async () => {
    const shop = await system.shop({ settings: QUICK });
    const { provider_id } = await shop.paid();
    goSilent(shop);
    const payment = await quiet(admin, shop, await shop.pay());
    await stopPolling(system, payment);
    expect(await refusal(payment, 'completed', { provider_id })).toMatch('another operation');
  });

  test.concurrent(
    'while signed bytes can still land, however long ago they were sent',
    async () => {
      const { payment } = await unknownPayment();
      // This is how a chain's attempt is stored: with no time after which it is harmless.
      await system.database.query(
        `UPDATE attempts SET plan = plan - 'quietAt' WHERE operation_id = $1`,
        [payment.id],
      );
      expect(await refusal(payment, 'failed')).toMatch('can still take effect');
    },
  );

  test.concurrent('until it has been looked up after a restore', async () => {
    const { payment } = await unknownPayment();
    await system.database.query(
      `UPDATE operations SET progress = progress || '{"restored": true}' WHERE id = $1`,
      [payment.id],
    );
    expect(await refusal(payment, 'failed')).toMatch('restore');
  });
});

describe.each([
  ['completed', 'completed', ['charge 1000 customers → balance', 'fee 30 balance → fees']],
  ['declined', 'failed', ['fee 30 balance → fees']],
])('a transfer that was %s', (status, outcome, postings) => {
  const ways = {
    polling: (_shop, { id }) =>
      system.database.query('UPDATE outbox SET due_at = now() WHERE id = $1', [id]),
    'a notice': (shop, { id }) =>
      new Api(() => system.url)
        .post(new URL(shop.connection.notice_url, system.url).pathname, { id })
        .expect(200),
    'a recheck': (_shop, payment) => admin.act(payment, 'recheck').expect(200),
    'an operator': (_shop, payment) => resolve(payment, outcome).expect(200),
  };

  test.concurrent.each(Object.keys(ways))(
    'has the same entries and events through %s',
    async (way) => {
      const { shop, payment, lookUpsReturn } = await unknownPayment({ status, fee: '30' });
      lookUpsReturn();
      await ways[way](shop, payment);
      await shop.reaches(payment, outcome);

      expect(await entriesOf(admin, payment)).toEqual([
        'in_flight 1000 expected → pending_in',
        'released 1000 pending_in → expected',
        ...postings,
      ]);
      expect(await eventsOf(system, payment)).toEqual(['payment.unknown', `payment.${outcome}`]);
      expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
    },
  );
});

describe('afterwards', () => {
  test('the data is sound', async () => {
    expect(await brokenChecks(system)).toEqual({});
  });
});
