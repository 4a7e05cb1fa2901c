import fc from 'fast-check';
import { bookkeeping } from '../../src/payments/store/bookkeeping.js';
import { connect } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';
import { adjust, backdate, balanceOf, brokenChecks } from './books.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const { admin } = system;
const limits = { USD: { daily_total: String(10n ** 30n) } };

/** Waits until the checkpoint covers every entry that can be seen. */
function rolledUp(shop) {
  return eventually(async () => {
    const caughtUp = await system.database.query(
      `SELECT FROM balance_checkpoints WHERE merchant_id = $1
         AND position = (SELECT max(position) FROM ledger_entries WHERE merchant_id = $1)`,
      [shop.id],
    );
    expect(caughtUp).toHaveLength(1);
  });
}

test('a balance is charges less refunds, payouts and fees, with adjustments', async () => {
  const shop = await system.shop({ limits });
  shop.provider.onSend = (apply) => apply({ fee: '10' });
  const charge = await shop.paid({ amount: '5000' });
  await shop.reaches(await shop.refund(charge, '700'), 'completed');
  await rolledUp(shop);
  await shop.paid({ kind: 'payout', amount: '1200' });
  await adjust(admin, shop, { amount: '300' }).expect(201);
  await adjust(admin, shop, { amount: '45', direction: 'out' }).expect(201);
  await shop.paid({ amount: '900', currency: 'KRW' });

  const nothingPending = { connection: 'main', pending_in: '0', pending_out: '0' };
  const balances = await shop.read('/balances');
  expect(balances.data).toMatchObject([
    { currency: 'KRW', balance: '890', ...nothingPending },
    { currency: 'USD', balance: '3325', ...nothingPending },
  ]);
  await rolledUp(shop);
  expect(await shop.read('/balances')).toEqual(balances);
  expect(await admin.read(`/admin/merchants/${shop.id}/balances`)).toEqual(balances);
  expect(await admin.read(`/admin/connections/${shop.connection.id}/balances`)).toEqual(balances);
});

test('what is in flight is pending, and what fails leaves no trace in the balance', async () => {
  const shop = await system.shop({ limits });
  const charge = await shop.paid();
  await admin.pause(shop.connection);
  const open = [
    await shop.pay({ amount: '70' }),
    await shop.pay({ kind: 'payout', amount: '200' }),
    await shop.refund(charge, '30'),
  ];
  expect(await balanceOf(shop)).toEqual({ balance: '1000', pending_in: '70', pending_out: '230' });

  shop.provider.onSend = (apply) => apply({ status: 'declined' });
  await admin.pause(shop.connection, false);
  for (const operation of open) await shop.reaches(operation, 'failed');
  expect(await balanceOf(shop)).toEqual({ balance: '1000', pending_in: '0', pending_out: '0' });
});

test("a merchant sees each of its connections apart, and nobody else's", async () => {
  const [shop, other] = await times(2, () => system.shop());
  const second = { name: 'second', rail: 'http', settings: shop.provider.settings() };
  await admin.create(`/admin/merchants/${shop.id}/connections`, second);
  await shop.paid({ connection: 'second', amount: '2' });
  await shop.paid({ connection: 'main', amount: '1' });

  expect((await shop.read('/balances')).data).toMatchObject([
    { connection: 'main', balance: '1' },
    { connection: 'second', balance: '2' },
  ]);
  expect((await admin.read(`/admin/connections/${shop.connection.id}/balances`)).data).toHaveLength(
    1,
  );
  expect((await other.read('/balances')).data).toEqual([]);
});

test('2^53+1 and 10^24 stay exact at the rail, in the ledger and through a checkpoint', async () => {
  const shop = await system.shop({ limits });
  const [odd, huge] = [2n ** 53n + 1n, 10n ** 24n];
  await shop.paid({ amount: String(huge) });
  await shop.paid({ amount: String(odd), kind: 'payout' });
  await rolledUp(shop);

  expect(shop.provider.sends.map(({ amount }) => amount)).toEqual([String(huge), String(odd)]);
  expect(await balanceOf(shop)).toMatchObject({ balance: String(huge - odd) });
});

test('a balance is the exact sum of any adjustments', async () => {
  const shop = await system.shop();
  const amounts = fc.bigInt({ min: 1n, max: 2n ** 256n - 1n });
  const adjustments = fc.sample(fc.tuple(amounts, fc.constantFrom('in', 'out')), {
    seed: 4,
    numRuns: 40,
  });
  await Promise.all(
    adjustments.map(([amount, direction]) =>
      adjust(admin, shop, { amount: String(amount), direction }).expect(201),
    ),
  );
  await rolledUp(shop);
  const sum = adjustments.reduce((sum, [each, way]) => sum + (way === 'in' ? each : -each), 0n);
  expect(await balanceOf(shop)).toMatchObject({ balance: String(sum) });
});

test('a checkpoint never passes over an entry that commits late', async () => {
  const [shop, bystander] = await times(2, () => system.shop());
  const slow = await connect(system.database.url);
  // The bystander's entry is older than the slow transaction, and is rolled up while that is open.
  const gate = await connect(system.database.url);
  await gate.query('BEGIN');
  await backdate(gate, bystander, new Date(), [1]);
  await slow.query('BEGIN');
  await backdate(slow, shop, new Date(), [7]);
  await adjust(admin, shop, { amount: '100' }).expect(201);
  await gate.query('COMMIT').finally(() => gate.end());
  await rolledUp(bystander);
  expect(await balanceOf(shop)).toMatchObject({ balance: '100' });

  await slow.query('COMMIT').finally(() => slow.end());
  await rolledUp(shop);
  expect(await balanceOf(shop)).toMatchObject({ balance: '107' });
});

test("an operator sees a payment's entries, its refunds' included", async () => {
  const shop = await system.shop();
  shop.provider.onSend = (apply, { kind }) => apply(kind === 'charge' ? { fee: '30' } : {});
  const charge = await shop.paid();
  const refund = await shop.reaches(await shop.refund(charge, '400'), 'completed');
  await shop.paid();

  const { data } = await admin.read(`/admin/payments/${charge.id}/ledger`);
  expect(data.map((e) => [e.operation_id, e.type, e.from, e.to, e.amount])).toEqual([
    [charge.id, 'in_flight', 'expected', 'pending_in', '1000'],
    [charge.id, 'released', 'pending_in', 'expected', '1000'],
    [charge.id, 'charge', 'customers', 'balance', '1000'],
    [charge.id, 'fee', 'balance', 'fees', '30'],
    [refund.id, 'in_flight', 'expected', 'pending_out', '400'],
    [refund.id, 'released', 'pending_out', 'expected', '400'],
    [refund.id, 'refund', 'balance', 'customers', '400'],
  ]);
});

test.each([
  ['charge', 'balance', 'customers'],
  ['refund', 'customers', 'balance'],
  ['payout', 'customers', 'balance'],
])('a reversal of a %s posts only what is newly reversed', (kind, fromAccount, toAccount) => {
  const amounts = { amount: 100n, settledAmount: 100n, feeAmount: 3n, reversedAmount: 10n };
  const before = { kind, status: 'completed', currency: 'USD', ...amounts };
  const rows = bookkeeping(before, { ...before, reversedAmount: 50n }).map(({ row }) => row);
  expect(rows.filter((row) => 'fromAccount' in row)).toMatchObject([
    { type: 'reversal', fromAccount, toAccount, amount: 40n },
  ]);
});

test.each(['ledger_entries', 'adjustments', 'settlements'])(
  'the database refuses to change %s',
  async (table) => {
    for (const sql of [
      `UPDATE ${table} SET currency = 'EUR'`,
      `DELETE FROM ${table}`,
      `TRUNCATE ${table}`,
    ]) {
      await expect(system.database.query(sql)).rejects.toThrow('append-only');
    }
  },
);

describe('an adjustment', () => {
  test('is posted once for its key, and is in the audit log with its actor and reason', async () => {
    const shop = await system.shop();
    const operator = await system.operator('operator', 'Finance desk');
    const answers = await times(10, () => adjust(operator, shop, {}, 'top-up').expect(201));
    const { body, headers } = answers[0];

    expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
    expect(await balanceOf(shop)).toMatchObject({ balance: '500' });
    expect(await admin.read(headers.location)).toEqual(body);
    expect((await admin.read('/admin/adjustments', { merchant_id: shop.id })).data).toEqual([body]);
    expect((await admin.read('/admin/audit', { resource_id: body.id })).data).toMatchObject([
      { action: 'adjustments.create', actor: 'Finance desk', reason: 'Funding.' },
    ]);
    await adjust(operator, shop, { direction: 'out' }, 'top-up').expect(422);
    expect(shop.provider.sends).toEqual([]);
  });

  test.each([
    ['amount', '0'],
    ['amount', '-5'],
    ['amount', 10.5],
    ['direction', 'up'],
    ['currency', 'UDS'],
    ['reason', ' '],
    ['actor', 'someone else'],
  ])('is refused with %s %p, naming the field', async (field, value) => {
    const shop = await system.shop();
    const { body } = await adjust(admin, shop, { [field]: value }).expect(400);
    expect(body.errors).toMatchObject([{ field }]);
    expect((await shop.read('/balances')).data).toEqual([]);
  });

  test('needs a key, an operator and a connection that exists', async () => {
    const shop = await system.shop();
    await adjust(admin, shop, {}, null).expect(400);
    await adjust(await system.operator('viewer'), shop).expect(403);
    await adjust(shop, shop).expect(401);
    await adjust(admin, shop, { connection_id: `con_${'0'.repeat(32)}` }).expect(404);
  });
});

test('all of this leaves the data sound', async () => {
  expect(await brokenChecks(system)).toEqual({});
});
