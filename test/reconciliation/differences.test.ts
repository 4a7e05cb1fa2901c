import { ended, reconcile, startRun } from '../support/reconcile.js';
import { useSystem } from '../support/system.js';
import { declined, shopWithoutBalance, stranger } from './shops.js';

const system = useSystem();

const casesOf = ({ connection }) => system.admin.openCases({ connection_id: connection.id });
const page = (next_cursor) => [200, { data: [], next_cursor }];

describe('a run', () => {
  test.concurrent('finds nothing in books that agree', async () => {
    const shop = await system.shop({ limits: { USD: { daily_total: '9000' } } });
    shop.provider.onSend = (apply) => apply({ fee: '30' });
    await shop.reaches(await shop.refund(await shop.paid(), '400'), 'completed');
    await shop.paid({ kind: 'payout', amount: '100' });
    await declined(shop);
    shop.provider.book.push(stranger({ status: 'declined' }));

    expect(await ended(system, await startRun(system, shop.connection))).toMatchObject({
      status: 'completed',
      discrepancies: [],
      progress: { records_read: 5, operations_compared: 4 },
      reserve: [{ currency: 'USD', ours: '410', theirs: '410', result: 'agrees' }],
    });
    expect(await casesOf(shop)).toEqual([]);
  });

  const second = (fields) => (book) => Object.assign(book[1], fields);
  const repeat = (fields) => (book) => book.push({ ...book[1], ...fields });
  test.concurrent.each([
    ['missing_at_rail', null, (book) => book.pop()],
    ['amount_mismatch', { amount: '999' }, second({ amount: '999' })],
    ['amount_mismatch', { amount: '0' }, second({ amount: '0' })],
    ['amount_mismatch', { currency: 'EUR' }, second({ currency: 'EUR' })],
    ['amount_mismatch', { fee: { amount: '31' } }, second({ fee: '31' })],
    ['status_mismatch', { status: 'declined' }, second({ status: 'declined' })],
    ['status_mismatch', { status: 'pending' }, second({ status: 'pending' })],
    ['duplicate_at_rail', { count: 2 }, repeat({})],
    ['duplicate_at_rail', { provider_id: 'tr_again' }, repeat({ provider_id: 'tr_again' })],
  ])('finds %s (%j) in a payment that has just completed', async (kind, theirs, plant) => {
    const shop = await shopWithoutBalance(system);
    shop.provider.onSend = (apply) => apply({ fee: '30' });
    await shop.paid();
    const payment = await shop.paid();
    plant(shop.provider.book);

    expect(await reconcile(system, shop.connection, { to: new Date() })).toMatchObject([
      { kind, payment_id: payment.id, ours: { status: 'completed', amount: '1000' }, theirs },
    ]);
    expect(await casesOf(shop)).toMatchObject([{ kind: 'discrepancy', payment_id: payment.id }]);
    expect(await shop.current(payment)).toMatchObject({ status: 'completed', amount: '1000' });
    expect(shop.provider.sends).toHaveLength(2);
  });

  test.concurrent('finds money that moved for a failed payment, and for none at all', async () => {
    const shop = await shopWithoutBalance(system);
    const payment = await declined(shop);
    shop.provider.update(payment, { status: 'completed' });
    shop.provider.book.push(stranger());

    expect(await reconcile(system, shop.connection)).toMatchObject([
      { kind: 'status_mismatch', payment_id: payment.id, ours: { status: 'failed' } },
      { kind: 'missing_here', payment_id: null, provider_id: 'tr_stranger', ours: null },
    ]);
  });

  test.concurrent('finds money that moved for a payment that was never sent', async () => {
    const shop = await shopWithoutBalance(system);
    await system.admin.pause(shop.connection);
    const { id } = await shop.pay();
    shop.provider.book.push(stranger({ id }));

    expect(await reconcile(system, shop.connection)).toMatchObject([
      { kind: 'status_mismatch', payment_id: id, ours: { status: 'accepted' } },
    ]);
  });

  test.concurrent('names the refund that differs, and its payment', async () => {
    const shop = await shopWithoutBalance(system);
    const payment = await shop.paid();
    const refund = await shop.reaches(await shop.refund(payment, '400'), 'completed');
    shop.provider.update(refund, { amount: '500' });

    expect(await reconcile(system, shop.connection)).toMatchObject([
      { kind: 'amount_mismatch', payment_id: payment.id, refund_id: refund.id },
    ]);
  });

  test.concurrent("never matches a record to another merchant's payment", async () => {
    const [shop, other] = [await shopWithoutBalance(system), await system.shop()];
    await other.paid();
    shop.provider.book.push(...other.provider.book);

    expect(await reconcile(system, shop.connection)).toMatchObject([{ kind: 'missing_here' }]);
  });

  test.concurrent('has a late fee looked up and booked, instead of reporting it', async () => {
    const shop = await system.shop();
    const payment = await shop.paid();
    shop.provider.update(payment, { fee: '30' });

    expect(await ended(system, await startRun(system, shop.connection))).toMatchObject({
      discrepancies: [],
      fees_not_booked: 0,
      reserve: [{ ours: '970', result: 'agrees' }],
    });
  });

  test.concurrent(
    'refuses a period that runs backwards, a viewer, and an unknown run',
    async () => {
      const { connection } = await system.shop();
      const body = { connection_id: connection.id, from: new Date(2000), to: new Date(1000) };
      const answer = await system.admin.post('/admin/reconciliations', body).expect(400);
      expect(answer.body.errors).toEqual([{ field: 'to', detail: 'must be later than from.' }]);
      await (await system.operator('viewer')).post('/admin/reconciliations', body).expect(403);
      await system.admin
        .get(`/admin/reconciliations/rec_${'0'.repeat(32)}/discrepancies`)
        .expect(404);
    },
  );

  test.concurrent('takes a period of millennia, and can be waited for', async () => {
    const shop = await system.shop();
    await shop.paid();
    const period = { from: '1000-01-01T00:00:00Z', to: '9999-12-31T23:59:59Z' };
    const { body } = await system.admin
      .post('/admin/reconciliations', { connection_id: shop.connection.id, ...period })
      .set('Prefer', 'wait=30');
    expect(body).toMatchObject({ status: 'completed', progress: { operations_compared: 1 } });
  });
});

describe('a difference', () => {
  test.concurrent('has one case, until a run that covers it finds it gone', async () => {
    const shop = await system.shop();
    await shop.paid();
    const lost = shop.provider.book.pop();
    shop.provider.book.push(stranger());
    await Promise.all([reconcile(system, shop.connection), reconcile(system, shop.connection)]);
    const cases = await casesOf(shop);
    expect(cases).toHaveLength(3);
    expect(await reconcile(system, shop.connection)).toHaveLength(3);
    expect(await casesOf(shop)).toEqual(cases);

    shop.provider.book = [lost];
    await reconcile(system, shop.connection, { from: new Date(0), to: new Date(1000) });
    expect(await casesOf(shop)).toEqual(cases.filter(({ summary }) => !/balance/.test(summary)));
    await reconcile(system, shop.connection);
    expect(await casesOf(shop)).toEqual([]);
  });

  test.concurrent('that an operator has accepted gets no new case until it changes', async () => {
    const shop = await shopWithoutBalance(system);
    const payment = await shop.paid();
    shop.provider.update(payment, { amount: '999' });
    await reconcile(system, shop.connection);
    const [{ id }] = await casesOf(shop);
    await system.admin.post(`/admin/cases/${id}/close`, { reason: 'Written off.' }).expect(200);

    expect(await reconcile(system, shop.connection)).toHaveLength(1);
    expect(await casesOf(shop)).toEqual([]);
    shop.provider.update(payment, { amount: '5' });
    await reconcile(system, shop.connection);
    expect(await casesOf(shop)).toHaveLength(1);
  });
});

describe('a rail that fails', () => {
  test.concurrent.each([
    ['half way', 'onList', (_, query) => (query.get('cursor') ? [500, {}] : page('a')), /500/],
    [
      'in a circle',
      'onList',
      (_, query) => page(query.get('cursor') === 'a' ? 'b' : 'a'),
      /cursor/,
    ],
    ['to tell its balance', 'onBalances', () => [200, 'nonsense'], /cannot be read/],
  ])('%s fails the run, with one case until a run completes', async (_name, hook, fail, error) => {
    const shop = await system.shop();
    await shop.paid();
    const period = { from: new Date(0), to: new Date() };
    shop.provider[hook] = fail;
    await ended(system, await startRun(system, shop.connection, period));
    const run = await ended(system, await startRun(system, shop.connection, period));

    expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(error) });
    expect(run.discrepancies).toEqual([]);
    expect(await casesOf(shop)).toMatchObject([{ kind: 'dead_letter', subject_id: run.id }]);

    shop.provider[hook] = (answer) => answer();
    expect(await reconcile(system, shop.connection, period)).toEqual([]);
    expect(await casesOf(shop)).toEqual([]);
  });

  test.concurrent('now and then is asked again', async () => {
    const shop = await system.shop();
    await shop.paid();
    let calls = 0;
    shop.provider.onList = (list) => ((calls += 1) <= 2 ? [503, {}] : list());
    expect(await reconcile(system, shop.connection)).toEqual([]);
  });
});
