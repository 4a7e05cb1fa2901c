import { parse } from 'csv-parse/sync';
import { connect } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';
import {
  adjust,
  backdate,
  balanceOf,
  blockedStatement,
  brokenChecks,
  settle,
  trySettling,
} from './books.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const { admin } = system;
const limits = { USD: { daily_total: '100000' } };
const nets = ({ lines }) => lines.map(({ net }) => net);

async function csvOf(shop, { id }) {
  const { text } = await shop.get(`/settlements/${id}`).accept('text/csv').expect(200);
  return parse(text, { bom: true, columns: true });
}

test('a settlement has a line for each movement, with its fee, right after it completed', async () => {
  const shop = await system.shop({ limits });
  shop.provider.onSend = (apply, { amount }) =>
    apply({ fee: '25', status: amount === '13' ? 'declined' : 'completed' });
  const charge = await shop.paid({ amount: '5000', reference: 'order-1' });
  const refund = await shop.reaches(await shop.refund(charge, '700'), 'completed');
  await shop.reaches(await shop.pay({ amount: '13' }), 'failed');
  await adjust(admin, shop, { amount: '45', direction: 'out' }).expect(201);
  await shop.paid({ currency: 'EUR' });
  await shop.paid({ kind: 'payout', amount: '1200' });

  const settlement = await settle(admin, shop);
  expect(settlement).toMatchObject({
    ...{ connection: 'main', currency: 'USD', number: 1, since: null, line_count: 5 },
    ...{ opening_balance: '0', gross: '3055', fee: '100', net: '2955', closing_balance: '2955' },
  });
  expect(settlement.lines.map((l) => [l.type, l.reference, l.gross, l.fee, l.net])).toEqual([
    ['charge', 'order-1', '5000', '25', '4975'],
    ['refund', 'order-1', '-700', '25', '-725'],
    ['fee', null, '0', '25', '-25'],
    ['adjustment', null, '-45', '0', '-45'],
    ['payout', null, '-1200', '25', '-1225'],
  ]);
  expect(settlement.lines[1]).toMatchObject({
    date: refund.ended_at.slice(0, 10),
    source_id: refund.id,
    payment_id: charge.id,
    provider_id: refund.provider_id,
  });
  expect(await balanceOf(shop)).toMatchObject({ balance: '2955' });
  expect(await admin.read(`/admin/settlements/${settlement.id}`)).toEqual(settlement);
});

test('settlements made under traffic chain their balances and hold each payment once', async () => {
  const shop = await system.shop();
  let paying = true;
  const traffic = times(8, async (lane) => {
    const paid = [];
    while (paying) paid.push(await shop.paid({ amount: String(lane + 1) }));
    return paid;
  });
  const settlements = [];
  while (settlements.filter(({ lines }) => lines.length > 0).length < 5) {
    settlements.push(await settle(admin, shop));
  }
  paying = false;
  const payments = (await traffic).flat();
  settlements.push(await settle(admin, shop));

  const settled = settlements.flatMap(({ lines }) => lines.map(({ source_id }) => source_id));
  expect(settled.sort()).toEqual(payments.map(({ id }) => id).sort());
  expect(['0', ...settlements.map((each) => each.closing_balance)]).toEqual([
    ...settlements.map((each) => each.opening_balance),
    (await balanceOf(shop)).balance,
  ]);
  for (const each of settlements) expect(await shop.read(`/settlements/${each.id}`)).toEqual(each);
});

test('a settlement waits for an older transaction, and holds its entry and those after', async () => {
  const shop = await system.shop();
  const slow = await connect(system.database.url);
  await slow.query('BEGIN');
  await backdate(slow, shop, new Date(), [7]);
  await shop.paid();
  const [{ asked }] = await system.database.query('SELECT now() AS asked');
  const settling = settle(admin, shop);
  await eventually(async () => {
    const waiting = await system.database.query(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND query_start > $1
         AND application_name = 'payonce' AND query LIKE '%commit_watermark()%NOT EXISTS%'`,
      [asked],
    );
    expect(waiting).not.toEqual([]);
  });
  await slow.query('COMMIT').finally(() => slow.end());

  expect(nets(await settling)).toEqual(['7', '1000']);
});

test('an entry that commits after its period was closed is in the next, and changes nothing', async () => {
  const shop = await system.shop();
  await backdate(system.database, shop, '2024-05-02T10:00Z', [1]);
  await backdate(system.database, shop, '2024-05-01T10:00Z', [20]);
  const first = await settle(admin, shop, { until: '2024-05-01' });
  await backdate(system.database, shop, '2024-05-01T23:59Z', [300]);
  const second = await settle(admin, shop, { until: '2024-05-02' });
  const empty = await settle(admin, shop, { until: '2024-05-03' });

  expect([first, second, empty].map(nets)).toEqual([['20'], ['1', '300'], []]);
  expect(await shop.read(`/settlements/${first.id}`)).toEqual(first);
  expect(empty).toMatchObject({ opening_balance: '321', closing_balance: '321' });
});

test("a date ends at midnight in the connection's time zone, even if that is changed later", async () => {
  const shop = await system.shop({ timezone: 'Asia/Seoul' });
  await backdate(system.database, shop, '2024-04-30T15:00:00.000Z', [1]);
  await backdate(system.database, shop, '2024-05-01T14:59:59.999Z', [2]);
  await backdate(system.database, shop, '2024-05-01T15:00:00.000Z', [3]);

  const settlement = await settle(admin, shop, { until: '2024-05-01' });
  expect(settlement).toMatchObject({
    until: '2024-05-01T15:00:00.000Z',
    lines: [
      { date: '2024-05-01', net: '1' },
      { date: '2024-05-01', net: '2' },
    ],
  });
  await admin.patch(`/admin/connections/${shop.connection.id}`, { timezone: 'UTC' }).expect(200);
  expect(await shop.read(`/settlements/${settlement.id}`)).toEqual(settlement);
  expect(nets(await settle(admin, shop))).toEqual(['3']);
});

test('ten requests over two processes to close one period make one settlement', async () => {
  const shop = await system.shop();
  const second = await system.spawn({ roles: 'api' });
  await shop.paid();
  const until = new Date();
  const answers = await times(10, (n) =>
    trySettling(n % 2 ? admin.at(second) : admin, shop, { until }),
  );

  const { data } = await shop.read('/settlements');
  expect(data).toMatchObject([{ closing_balance: '1000' }]);
  expect(answers.filter(({ status }) => status !== 201).map(({ body }) => body)).toMatchObject(
    Array(9).fill({ code: 'already_settled', resource_id: data[0].id }),
  );
});

test('the same key gives the same settlement', async () => {
  const shop = await system.shop();
  const close = () => trySettling(admin, shop, { until: '2024-05-01' }, shop.id);
  const [first, again] = [await close(), await close()];
  expect([first.status, again.status, again.text]).toEqual([201, 201, first.text]);
});

test('a caller whose clock is a little ahead can close the books as of its now', async () => {
  const shop = await system.shop();
  const until = new Date(Date.now() + 500);
  const { created_at } = await settle(admin, shop, { until });
  expect(Date.parse(created_at)).toBeGreaterThanOrEqual(until.getTime());
});

test.each([
  ['until', '2999-01-01'],
  ['until', '2999-01-01T00:00:00Z'],
  ['until', '2024-02-30'],
  ['until', '2024-05-01T10:00:00'],
  ['until', '0001-01-01'],
  ['until', 20240501],
  ['currency', 'UDS'],
])('%s %p is refused, naming the field', async (field, value) => {
  const { body } = await trySettling(admin, await system.shop(), { [field]: value });
  expect(body).toMatchObject({ status: 400, errors: [{ field }] });
});

test('a merchant reads only its own settlements, and a viewer cannot make one', async () => {
  const [shop, other] = await times(2, () => system.shop());
  const { id } = await settle(admin, shop);
  const euros = await settle(admin, shop, { currency: 'eur' });

  await other.get(`/settlements/${id}`).expect(404);
  await other.get(`/settlements/${id}`, { format: 'csv' }).expect(404);
  expect((await other.read('/settlements', { connection_id: shop.connection.id })).data).toEqual(
    [],
  );
  expect((await shop.read('/settlements', { currency: 'USD' })).data).toMatchObject([{ id }]);
  const viewer = await system.operator('viewer');
  const listed = await viewer.read('/admin/settlements', { merchant_id: shop.id });
  expect(listed.data).toMatchObject([{ id: euros.id }, { id }]);
  expect(await trySettling(viewer, shop)).toMatchObject({ status: 403 });
});

test('a settlement of many pages has every line once, in both formats', async () => {
  const shop = await system.shop();
  const amounts = Array.from({ length: 8000 }, (_, index) => String(index + 1));
  for (let start = 0; start < amounts.length; start += 1600) {
    await backdate(system.database, shop, '2024-05-01T10:00Z', amounts.slice(start, start + 1600));
  }
  const settlement = await settle(admin, shop);
  expect(nets(settlement)).toEqual(amounts);
  const rows = await csvOf(shop, settlement);
  expect(rows).toHaveLength(8002);
  expect(rows.at(-1)).toMatchObject({ type: 'closing_balance', balance: '320040.00' });
});

test('a download that the database interrupts is broken off, and does not look whole', async () => {
  const shop = await system.shop();
  await shop.paid();
  const { id } = await settle(admin, shop);
  const blocker = await connect(system.database.url);
  await blocker.query('BEGIN; LOCK TABLE operations');
  const headers = { authorization: `Bearer ${shop.key}` };
  const response = await fetch(`${system.url}/settlements/${id}?format=csv`, { headers });
  const pid = await blockedStatement(system.database, '%line.gross%');
  await blocker.query('SELECT pg_cancel_backend($1)', [pid]).finally(() => blocker.end());

  await expect(response.text()).rejects.toThrow('terminated');
});

test('the books go on across `payonce restored`, even with a commit under way', async () => {
  const shop = await system.shop();
  await adjust(admin, shop, { amount: '1' }).expect(201);
  await settle(admin, shop);
  const slow = await connect(system.database.url);
  await slow.query('BEGIN');
  await backdate(slow, shop, new Date(), [20]);
  const restoring = system.run('restored');
  await blockedStatement(system.database, 'LOCK TABLE installation');
  await slow.query('COMMIT').finally(() => slow.end());
  expect(await restoring).toMatchObject({ code: 0 });
  await adjust(admin, shop, { amount: '300' }).expect(201);

  expect(nets(await settle(admin, shop))).toEqual(['20', '300']);
  expect(await balanceOf(shop)).toMatchObject({ balance: '321' });
});

describe('the CSV', () => {
  test('is marked as UTF-8, in major units, between its two balances', async () => {
    const shop = await system.shop();
    await shop.paid({ amount: '5' });
    await settle(admin, shop);
    shop.provider.onSend = (apply) => apply({ fee: '30' });
    const charge = await shop.paid({ amount: '123456', reference: '주문, "하나"' });
    const refund = await shop.reaches(
      await shop.refund(charge, '7', { reference: 'r' }),
      'completed',
    );
    const { id, lines } = await settle(admin, shop);

    const { text, headers } = await shop.get(`/settlements/${id}`, { format: 'csv' });
    expect(headers).toMatchObject({
      'content-type': 'text/csv; charset=utf-8',
      'content-disposition': `attachment; filename=${id}.csv`,
    });
    expect(text.split('\r\n')).toEqual([
      '\ufeffdate,type,reference,provider_id,gross,fee,net,balance,currency,source_id',
      ',opening_balance,,,,,,0.05,USD,',
      `${lines[0].date},charge,"주문, ""하나""",${charge.provider_id},1234.56,0.30,1234.26,1234.31,USD,${charge.id}`,
      `${lines[1].date},refund,r,${refund.provider_id},-0.07,0.30,-0.37,1233.94,USD,${refund.id}`,
      ',closing_balance,,,,,,1233.94,USD,',
      '',
    ]);
  });

  test.each([
    ['KRW', 2n ** 53n + 1n, '9007199254740993'],
    ['KWD', 1000n, '1.000'],
    ['ETH', 10n ** 24n + 1n, '1000000.000000000000000001'],
  ])('is exact in %s', async (currency, amount, gross) => {
    const shop = await system.shop({ settings: { assets: { ETH: 18 } } });
    await shop.paid({ currency, amount: String(amount) });
    const [, line] = await csvOf(shop, await settle(admin, shop, { currency }));
    expect(line).toMatchObject({ gross, currency });
  });

  test("never lets a merchant's or a provider's text be a formula", async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply, { id }) => apply({ provider_id: `=${id}` });
    const texts = ['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1', 'a;=1', 'a\n=1'];
    for (const reference of texts) await shop.paid({ reference });
    const settlement = await settle(admin, shop);

    const rows = (await csvOf(shop, settlement)).slice(1, -1);
    expect(rows.map(({ reference }) => reference)).toEqual([
      ...["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "'\t'=1", "a;'=1", "a\n'=1"],
    ]);
    expect(rows[0].provider_id).toMatch(/^'=pay_/);
    expect(settlement.lines.map(({ reference }) => reference)).toEqual(texts);
  });
});

test('all of this leaves the data sound', async () => {
  expect(await brokenChecks(system)).toEqual({});
});
