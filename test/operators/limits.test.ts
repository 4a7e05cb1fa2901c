import { setTimeout as sleep } from 'node:timers/promises';
import { paidOutBefore } from '../../src/payments/store/payout-totals.js';
import { balanceOf, brokenChecks } from '../accounting/books.js';
import { eventually, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';
import {
  countByStatus,
  eventsOf,
  goSilent,
  manualEntriesOf,
  passDeadline,
  QUICK,
  quiet,
} from './situations.js';

const DAY_MS = 86_400_000;

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const { admin } = system;
let second;
beforeAll(async () => (second = await system.spawn()));

const shopWith = (usd, more = {}) => system.shop({ limits: { USD: usd }, ...more });
const payOut = (shop, amount, fields = {}, key = undefined) =>
  shop.post(
    '/payments',
    { kind: 'payout', amount: String(amount), currency: 'USD', ...fields },
    key,
  );
const overLimit = (limit) => ({ status: 422, body: { code: 'limit_exceeded', limit } });

test('max_amount admits itself and refuses one more, exactly, past 2^53', async () => {
  const max = 2n ** 53n;
  const shop = await shopWith({ max_amount: String(max), daily_total: String(10n ** 24n) });
  await payOut(shop, max).expect(201);
  expect(await payOut(shop, max + 1n)).toMatchObject(overLimit('max_amount'));
  expect(await payOut(shop, max + 1n, { kind: 'charge' })).toMatchObject(overLimit('max_amount'));
  await shop.pay({ amount: String(max + 1n), currency: 'EUR' });
});

test('another process comes to see a changed limit, and a new connection', async () => {
  const shop = await shopWith({ max_amount: '100' });
  const charge = () => payOut(shop.at(second), 100, { kind: 'charge' });
  const remembered = async (status) => {
    await eventually(async () => expect((await charge()).status).toBe(status));
    // By then it has read the stamp again, and keeps what it reads next.
    await sleep(1_000);
    await charge().expect(status);
  };
  await remembered(201);
  const limits = { USD: { max_amount: '99' } };
  await admin.patch(`/admin/connections/${shop.connection.id}`, { limits }).expect(200);
  await remembered(422);
  const other = { name: 'other', rail: 'http', settings: shop.provider.settings() };
  await admin.create(`/admin/merchants/${shop.id}/connections`, other);
  await eventually(async () => expect((await charge()).body.detail).toContain('main, other'));
});

describe('daily_total', () => {
  test('must be set in its currency before any payout', async () => {
    const shop = await shopWith({ max_amount: '100' });
    expect(await payOut(shop, 1)).toMatchObject(overLimit('daily_total'));
    expect(await payOut(shop, 1, { currency: 'EUR' })).toMatchObject(overLimit('daily_total'));
    expect((await shop.read('/payments')).data).toEqual([]);
  });

  test('holds when sixty payouts race over two processes', async () => {
    const shop = await shopWith({ daily_total: '1000' });
    const answers = await times(60, (n) => payOut(n % 2 ? shop.at(second) : shop, 70));
    expect(countByStatus(answers)).toEqual({ 201: 14, 422: 46 });

    const accepted = answers.filter(({ status }) => status === 201);
    for (const { body } of accepted) await shop.reaches(body, 'completed');
    expect(shop.provider.book).toHaveLength(14);
  });

  test('lets exactly one of two rivals have the last of it, time after time', async () => {
    for (let round = 0; round < 10; round += 1) {
      const shop = await shopWith({ daily_total: '100' });
      const answers = await times(4, (n) => payOut(n % 2 ? shop.at(second) : shop, 60));
      expect(countByStatus(answers)).toEqual({ 201: 1, 422: 3 });
    }
  });

  test('is exact at 10^24, and counts no charge and no other currency', async () => {
    const total = 10n ** 24n;
    const limit = { daily_total: String(total) };
    const shop = await system.shop({ limits: { USD: limit, EUR: limit } });
    await shop.pay();
    await payOut(shop, 5, { currency: 'EUR' }).expect(201);
    await payOut(shop, total - 1n).expect(201);
    expect((await payOut(shop, 2).expect(422)).body.detail).toMatch(/^Only 1 USD/);
    await payOut(shop, 1).expect(201);
  });

  test('counts a retried payout once, and replays it although the day is full', async () => {
    const shop = await shopWith({ daily_total: '100' });
    const retries = await times(10, (n) => payOut(n % 2 ? shop.at(second) : shop, 60, {}, 'wages'));
    expect(countByStatus(retries)).toEqual({ 201: 10 });
    await payOut(shop, 40).expect(201);
    expect((await payOut(shop, 60, {}, 'wages').expect(201)).text).toBe(retries[0].text);
  });

  test('gets back what failed or was rejected, but not what is held or unknown', async () => {
    const shop = await shopWith({ daily_total: '100', approval_above: '99' }, { settings: QUICK });
    shop.provider.onSend = (apply) => apply({ status: 'declined' });
    await shop.reaches((await payOut(shop, 99)).body, 'failed');
    const { body: held } = await payOut(shop, 100).expect(201);
    await payOut(shop, 1).expect(422);
    await admin.act(held, 'reject').expect(200);

    goSilent(shop);
    const unknown = await quiet(admin, shop, (await payOut(shop, 99).expect(201)).body);
    await payOut(shop, 2).expect(422);
    await admin.act(unknown, 'resolve', { outcome: 'completed', settled_amount: '90' }).expect(200);
    await payOut(shop, 11).expect(422);
    await payOut(shop, 10).expect(201);
  });

  test('counts a payout for 24 hours, to the millisecond', async () => {
    const shop = await shopWith({ daily_total: '100' });
    const { created_at } = await shop.paid({ kind: 'payout', amount: '100' });
    const scope = { connectionId: shop.connection.id, merchantId: shop.id, currency: 'USD' };
    const totalAfter = (ms) =>
      paidOutBefore(system.database, {
        ...scope,
        createdAt: new Date(Date.parse(created_at) + ms),
      });

    const ages = [0, DAY_MS - 60_000, DAY_MS, DAY_MS + 1, DAY_MS + 60_000];
    expect(await Promise.all(ages.map(totalAfter))).toEqual(['100', '100', '100', '0', '0']);
  });

  test('can be raised by an admin, and by no operator', async () => {
    const shop = await shopWith({ daily_total: '0' });
    const refused = () => payOut(shop, 50, {}, 'refused-once');
    await refused().expect(422);
    const raise = (who) =>
      who.patch(`/admin/connections/${shop.connection.id}`, {
        limits: { usd: { daily_total: 50 } },
      });
    await raise(await system.operator('operator')).expect(403);
    await raise(admin).expect(200);
    await refused().expect(201);
  });
});

describe('a payment above approval_above', () => {
  const limits = { approval_above: '100', daily_total: '100000' };

  test('is held with a case, and is sent only when an operator approves', async () => {
    const shop = await shopWith(limits);
    const operator = await system.operator('operator', 'Treasury');
    const { body: held } = await payOut(shop, 101).expect(201);
    const item = await admin.caseOpens({ payment_id: held.id, kind: 'approval' });
    await admin.act(held, 'recheck').expect(200);
    await shop.paid({ kind: 'payout', amount: '100' });
    expect(await shop.current(held)).toMatchObject({ status: 'held' });
    expect(shop.provider.effects(held)).toEqual([]);
    expect(await balanceOf(shop)).toMatchObject({ pending_out: '101' });

    await operator.act(held, 'approve', { reason: 'Invoice checked.' }).expect(200);
    await shop.reaches(held, 'completed');
    expect(shop.provider.effects(held)).toHaveLength(1);
    expect(await admin.read(`/admin/cases/${item.id}`)).toMatchObject({ status: 'closed' });
    expect(await eventsOf(system, held)).toEqual(['payment.held', 'payment.completed']);
    expect((await manualEntriesOf(admin, held)).at(-1)).toMatchObject({
      actor: 'Treasury',
      reason: 'Invoice checked.',
    });
  });

  test.each([
    ['an operator rejects it', (_shop, held) => admin.act(held, 'reject').expect(200)],
    [
      'its merchant cancels it',
      (shop, held) => shop.post(`/payments/${held.id}/cancel`).expect(200),
    ],
  ])('is canceled unsent when %s', async (_how, end) => {
    const shop = await shopWith(limits);
    const { body: held } = await payOut(shop, 101);
    await end(shop, held);

    expect(await shop.current(held)).toMatchObject({ status: 'canceled' });
    expect((await admin.act(held, 'approve').expect(409)).body.code).toBe('not_held');
    expect(await admin.openCases({ payment_id: held.id })).toEqual([]);
    expect(await balanceOf(shop)).toEqual({ balance: '0', pending_in: '0', pending_out: '0' });
    expect(shop.provider.sends).toEqual([]);
  });

  test('is canceled when its deadline passes', async () => {
    const shop = await shopWith(limits);
    const { body: held } = await payOut(shop, 101);
    await passDeadline(system, held);
    await shop.reaches(held, 'canceled');
    expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
    expect(shop.provider.sends).toEqual([]);
  });

  test('gets one verdict when approvals and rejections race', async () => {
    const shop = await shopWith(limits);
    await times(5, async (round) => {
      const { body: held } = await payOut(shop, 101);
      const actionOf = (n) => ((n + round) % 2 ? 'approve' : 'reject');
      const answers = await times(6, (n) =>
        (n < 3 ? admin : admin.at(second)).act(held, actionOf(n)),
      );
      expect(countByStatus(answers)).toEqual({ 200: 1, 409: 5 });

      const approved = actionOf(answers.findIndex(({ status }) => status === 200)) === 'approve';
      await shop.reaches(held, approved ? 'completed' : 'canceled');
      expect(shop.provider.effects(held)).toHaveLength(approved ? 1 : 0);
    });
  });
});

test('all of this leaves the data sound', async () => {
  expect(await brokenChecks(system)).toEqual({});
});
