import { eventually, signal } from '../support/eventually.js';
import { SILENCE } from '../support/http-server.js';
import { ended, startRun } from '../support/reconcile.js';
import { useSystem } from '../support/system.js';
import { shopWithoutBalance, stranger } from './shops.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2', PAYONCE_RETRY_BASE: '20ms' } });

const DAY_MS = 86_400_000;

test('a run shows its progress, and after kill -9 goes on from its last page', async () => {
  const shop = await shopWithoutBalance(system);
  const { provider } = shop;
  // More operations than one batch holds, which all ended in the same microsecond.
  const first = await shop.paid();
  const copies = await system.database.query(
    `INSERT INTO operations SELECT copy.* FROM operations o, generate_series(1, 2500) n,
       jsonb_populate_record(o, jsonb_build_object(
         'id', 'pay_' || md5(n::text), 'payment_id', 'pay_' || md5(n::text), 'provider_id', 'tr_' || n)) copy
     WHERE o.id = $1 RETURNING id, provider_id`,
    [first.id],
  );
  provider.book.push(...copies.map((ids) => ({ ...provider.book[0], ...ids })), stranger());
  const [lost] = provider.book.splice(1500, 1);

  const cursors = [];
  const hung = signal();
  provider.onList = (list, query) => {
    if (cursors.push(query.get('cursor')) !== 2) return list();
    hung.fire();
    return SILENCE;
  };
  const run = await startRun(system, shop.connection);
  await hung.fired;
  expect(await system.admin.read(`/admin/reconciliations/${run.id}`)).toMatchObject({
    status: 'running',
    progress: { stage: 'listing', records_read: 1000 },
  });
  await system.server.stop('SIGKILL');
  await system.spawn();

  expect(await ended(system, run)).toMatchObject({
    status: 'completed',
    progress: { operations_compared: 2501 },
    discrepancies: [{ kind: 'missing_at_rail', payment_id: lost.id }, { kind: 'missing_here' }],
  });
  expect(cursors.slice(0, 4)).toEqual([null, '1000', '1000', '2000']);
  await eventually(async () => {
    const left =
      'SELECT key FROM reconciliation_records UNION SELECT key FROM reconciliation_doubts';
    expect(await system.database.query(left)).toEqual([]);
  });
});

test("each day of a connection's time zone is reconciled once", async () => {
  const shop = await shopWithoutBalance(system, { timezone: 'Asia/Seoul' });
  const midnight = Math.floor(Date.now() / DAY_MS) * DAY_MS - 9 * 3_600_000;
  const made = new Date(midnight - 2.5 * DAY_MS);
  shop.provider.book.push(stranger({ created_at: new Date(midnight - 1).toISOString() }));
  const sql = 'UPDATE connections SET created_at = $2 WHERE id = $1';
  await system.database.query(sql, [shop.connection.id, made]);

  await system.admin.caseOpens({ connection_id: shop.connection.id });
  const { data } = await system.admin.read('/admin/reconciliations', {
    connection_id: shop.connection.id,
  });
  const edges = [made, ...[2, 1, 0].map((days) => new Date(midnight - days * DAY_MS))].map((time) =>
    time.toISOString(),
  );
  expect(data.reverse().slice(0, 3)).toMatchObject(
    [0, 1, 2].map((day) => ({ daily: true, from: edges[day], to: edges[day + 1] })),
  );
  expect(data.filter(({ to }) => new Date(to) > new Date())).toEqual([]);
});

test('a worker that is late to start a day cannot start it again', async () => {
  const { connection } = await shopWithoutBalance(system);
  const sql = `UPDATE connections SET created_at = now() - interval '26 hours' WHERE id = $1`;
  await system.database.query(sql, [connection.id]);
  const { id } = await eventually(async () => {
    const { data } = await system.admin.read('/admin/reconciliations', {
      connection_id: connection.id,
    });
    expect(data).not.toEqual([]);
    return data[0];
  });
  const again = system.database.query(
    `INSERT INTO reconciliations SELECT copy.* FROM reconciliations r,
       jsonb_populate_record(r, '{"id": "rec_again"}') copy WHERE r.id = $1`,
    [id],
  );
  await expect(again).rejects.toMatchObject({ constraint: 'one_run_a_day' });
});
