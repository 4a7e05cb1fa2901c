import { ended, reconcile } from '../support/reconcile.js';
import { useSystem } from '../support/system.js';
import { backdate, shopWithoutBalance } from './shops.js';

const system = useSystem();

const DAY = '2026-03-10';
const NOON = `${DAY}T12:00:00Z`;

function upload({ connection }, rows, query = {}, type = 'text/csv') {
  const text = ['provider_id,amount,currency,date,type,fee', ...rows].join('\n');
  return system.admin
    .call('post', `/admin/connections/${connection.id}/statements`)
    .query(query)
    .set('Content-Type', type)
    .send(text);
}

async function differences(shop, rows, query = {}) {
  const run = await ended(system, (await upload(shop, rows, query).expect(201)).body);
  expect(run).toMatchObject({ status: 'completed', source: 'statement', reserve: null });
  return run.discrepancies;
}

async function paidAt(shop, time = NOON, fields = {}) {
  const payment = await shop.paid(fields);
  await backdate(system, payment, time);
  return payment;
}

const lineOf = ({ provider_id }, amount = '10.00', rest = ',') =>
  `${provider_id},${amount},USD,${DAY},${rest}`;
const casesOf = ({ connection }) => system.admin.openCases({ connection_id: connection.id });

test.concurrent('a statement shows each kind of difference, with its row', async () => {
  const shop = await system.shop();
  shop.provider.onSend = (apply) => apply({ fee: '30' });
  const [right, short, twice, dear, absent] = await Promise.all(
    [1, 2, 3, 4, 5].map(() => paidAt(shop)),
  );
  const rows = [
    lineOf(right, '10.00', 'Charge,-0.30'),
    lineOf(short, '9.99'),
    lineOf(twice),
    lineOf(twice),
    lineOf(dear, '10.00', ',0.31'),
    lineOf({ provider_id: 'tr_stranger' }),
    lineOf({ provider_id: 'po_1' }, '-500', 'Bank transfer,'),
  ];

  const found = await differences(shop, rows, { ignore_types: 'bank transfer' });
  expect(
    found.map(({ kind, payment_id, theirs }) => [kind, payment_id, theirs?.row]).sort(),
  ).toEqual(
    [
      ['amount_mismatch', short.id, 3],
      ['duplicate_at_rail', twice.id, 5],
      ['amount_mismatch', dear.id, 6],
      ['missing_here', null, 7],
      ['missing_at_rail', absent.id, undefined],
    ].sort(),
  );
});

test.concurrent("refunds match under their own id or their charge's", async () => {
  const shop = await system.shop();
  const payment = await paidAt(shop);
  const refunds = [];
  for (const amount of ['100', '200', '200', '300']) {
    refunds.push(await shop.reaches(await shop.refund(payment, amount), 'completed'));
    await backdate(system, refunds.at(-1), NOON);
  }
  const rows = [
    lineOf(payment),
    lineOf(refunds[0], '1', 'refund,'),
    lineOf(payment, '-2'),
    lineOf(payment, '-2'),
    lineOf({ provider_id: payment.id }, '-3'),
  ];

  expect(await differences(shop, rows)).toEqual([]);
  expect(await differences(shop, [...rows, lineOf(payment, '-2')])).toMatchObject([
    { kind: 'missing_here' },
  ]);
});

test.concurrent(
  "a statement covers the connection's days, and its currency if it names one",
  async () => {
    const shop = await system.shop({ timezone: 'Asia/Seoul' });
    const listed = await paidAt(shop, `${DAY}T14:00:00Z`);
    const absent = await paidAt(shop, '2026-03-09T16:00:00Z');
    await paidAt(shop, `${DAY}T16:00:00Z`);
    await paidAt(shop, `${DAY}T14:59:58Z`);
    await paidAt(shop, NOON, { currency: 'EUR' });

    expect(await differences(shop, [lineOf(listed)], { currency: 'usd' })).toMatchObject([
      { kind: 'missing_at_rail', payment_id: absent.id },
    ]);
  },
);

test.concurrent("a fee that was booked in another currency is not read in its row's", async () => {
  const shop = await system.shop();
  const payment = await paidAt(shop);
  const sql = `UPDATE operations SET fee_amount = 45, fee_currency = 'EUR' WHERE id = $1`;
  await system.database.query(sql, [payment.id]);
  expect(await differences(shop, [lineOf(payment, '10.00', ',0.45')])).toEqual([]);
});

test.concurrent("only a statement closes a statement's case", async () => {
  const shop = await shopWithoutBalance(system);
  const payment = await paidAt(shop);
  shop.provider.update(payment, { created_at: new Date(NOON).toISOString() });
  await differences(shop, [lineOf(payment, '9.99')]);

  expect(await reconcile(system, shop.connection, { from: new Date(0) })).toEqual([]);
  expect(await casesOf(shop)).toHaveLength(1);
  await differences(shop, [lineOf(payment)]);
  expect(await casesOf(shop)).toEqual([]);
});

test.concurrent('a file with one unclear row, however late, leaves nothing behind', async () => {
  const shop = await system.shop();
  const rows = Array.from({ length: 2500 }, (_, index) => lineOf({ provider_id: index }, '1'));
  const { body } = await upload(shop, [...rows, lineOf({ provider_id: 'x' }, '1.234')]).expect(400);

  expect(body.errors).toEqual([{ field: 'row 2502', detail: expect.stringMatching(/ambiguous/) }]);
  const runs = await system.admin.read('/admin/reconciliations', {
    connection_id: shop.connection.id,
  });
  expect(runs.data).toEqual([]);
});

test.concurrent('a key replays the same file and options, and no others', async () => {
  const shop = await system.shop();
  const send = (amount, query) =>
    upload(shop, [lineOf({ provider_id: 'x' }, amount)], query).set('Idempotency-Key', shop.id);
  const first = await send('1.234', { decimal_mark: 'comma' }).expect(201);

  await send('1.234', { decimal_mark: 'comma' }).expect(201, first.body);
  await send('1.234', { decimal_mark: 'point' }).expect(422);
  await send('1.235', { decimal_mark: 'comma' }).expect(422);
});

test.concurrent('an upload of the wrong type, size, encoding or options is refused', async () => {
  const shop = await system.shop();
  await upload(shop, [], {}, 'application/json').expect(415);
  await upload(shop, ['x'.repeat(16 * 1024 * 1024)]).expect(413);
  for (const charset of ['klingon', 'constructor']) {
    await upload(shop, [], {}, `text/csv; charset=${charset}`).expect(400, /charset must name/);
  }
  await upload(shop, [], { amount_colum: 'x' }).expect(400, /amount_colum is not a known field/);
  await upload(shop, [], 'currency=USD&currency=EUR').expect(400, /currency must be/);
});
