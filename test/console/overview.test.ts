import { eventually } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const { admin } = system;
const HOUR_MS = 3_600_000;

/** Copies of a payment, as if it had been accepted at another time. */
function backdate({ id }, atMs, statuses) {
  return system.database.query(
    `INSERT INTO operations
     SELECT (jsonb_populate_record(o, jsonb_build_object(
       'id', $2 || left(md5(random()::text), 20), 'status', wanted, 'provider_id', NULL))).*
     FROM operations o, unnest($3::text[]) wanted WHERE id = $1`,
    [id, `pay_${atMs.toString(16).padStart(12, '0')}`, statuses],
  );
}

test('volume counts each payment in its own hour, under the status that it has now', async () => {
  const shop = await system.shop();
  const payment = await shop.paid();
  await shop.reaches(await shop.refund(payment, '1'), 'completed');
  const hour = (Math.floor(Date.now() / HOUR_MS) - 3) * HOUR_MS;
  await backdate(payment, hour, ['completed', 'completed', 'failed', 'confirmed']);
  await backdate(payment, hour - 1, ['canceled']);
  await backdate(payment, hour - 48 * HOUR_MS, ['failed']);
  const filled = async (range) => {
    const { data } = await admin.read('/admin/overview/volume', { range });
    return data.filter(({ total }) => total > 0);
  };

  expect(await filled('24h')).toMatchObject([
    { to: new Date(hour).toISOString(), total: 1, counts: { completed: 0, canceled: 1 } },
    { from: new Date(hour).toISOString(), counts: { completed: 2, failed: 1, confirmed: 1 } },
    { total: 1, counts: { completed: 1 } },
  ]);
  expect((await filled('7d'))[0]).toMatchObject({ total: 1, counts: { failed: 1 } });

  // Past totals are remembered, and neither a late outcome nor a new payment may be missed for it.
  await system.database.query(
    `UPDATE operations SET status = 'completed' WHERE status = 'confirmed'`,
  );
  await shop.paid();
  const [, earlier, ...recent] = await filled('24h');
  expect(earlier.counts).toMatchObject({ completed: 3, confirmed: 0 });
  expect(recent.reduce((sum, { counts }) => sum + counts.completed, 0)).toBe(2);
  await admin.get('/admin/overview/volume', { range: 'toString' }).expect(400);
  await shop.get('/admin/overview/volume').expect(401);
});

test('open cases are counted by kind, and can be paged through oldest first', async () => {
  const shop = await system.shop({ limits: { USD: { approval_above: '0', daily_total: '9999' } } });
  const held = [];
  for (let n = 0; n < 3; n++) held.push(await shop.pay({ kind: 'payout' }));
  await admin.act(held[0], 'reject').expect(200);

  const query = { status: 'open', merchant_id: shop.id, order: 'oldest', limit: 1 };
  const first = await admin.read('/admin/cases', query);
  const second = await admin.read('/admin/cases', { ...query, cursor: first.next_cursor });
  expect(first.data).toMatchObject([{ payment_id: held[1].id }]);
  expect(second).toMatchObject({ data: [{ payment_id: held[2].id }], next_cursor: null });
  const { data } = await admin.read('/admin/overview/cases');
  expect(data).toContainEqual({ kind: 'approval', count: 2, oldest: first.data[0].opened_at });
});

test('the backlog shows unknown payments by age and connection, and how long due work has waited', async () => {
  const shop = await system.shop();
  shop.provider.onSend = (apply) => apply({ amount: '999' });
  const payment = await shop.reaches(await shop.pay(), 'unknown');
  await system.database.query(
    `UPDATE operations SET created_at = now() - interval '2 h' WHERE id = $1`,
    [payment.id],
  );

  // With no worker left, work that falls due has to wait.
  const worker = system.server;
  await system.spawn({ roles: 'api' });
  await worker.stop();
  await eventually(async () => {
    await system.database.query(
      `UPDATE outbox SET due_at = now() - interval '90 s' WHERE id = $1`,
      [payment.id],
    );
    const backlog = await admin.read('/admin/overview/backlog');
    expect(backlog.unknown_by_age).toEqual({ day: 1 });
    expect(backlog.connections).toContainEqual({
      id: shop.connection.id,
      open: 1,
      unknown: 1,
      faults: 0,
    });
    const { lag_seconds } = backlog.outbox.find(({ topic }) => topic === 'operation');
    expect(lag_seconds).toBeGreaterThanOrEqual(90);
  });
});
