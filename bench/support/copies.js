// Fills a database with copies of one real payment, far faster than requests could.

const idOf = (prefix) =>
  `'${prefix}_' || lpad(to_hex((extract(epoch FROM c.at) * 1000)::bigint), 12, '0') || left(c.random, 20)`;
const PAYMENT = idOf('pay');
const ABOUT = { payment_id: PAYMENT, operation_id: PAYMENT };
const POSITION = '(SELECT commit_watermark()) - 1 - c.age / 50';

/** For each table, the column that names the model, and the columns that differ in a copy. */
const TABLES = {
  operations: [
    'id',
    {
      ...{ id: PAYMENT, payment_id: PAYMENT, created_at: 'c.at' },
      ...{ idempotency_key: 'c.key', reference: 'c.key', customer: `'u-' || c.age / 10` },
      provider_id: `left(t.provider_id, 3) || c.random`,
    },
  ],
  idempotency_keys: [
    'resource_id',
    {
      ...{ key: 'c.key', key_digest: 'digest64(c.key)', scope_digest: 'digest64(c.random)' },
      ...{ resource_id: PAYMENT, created_at: 'c.at' },
    },
  ],
  timeline: ['payment_id', { ...ABOUT, request_id: `left(t.request_id, 0) || ${idOf('req')}` }],
  attempts: ['operation_id', { id: idOf('att'), operation_id: PAYMENT }],
  ledger_entries: ['source_id', { source_id: PAYMENT, position: POSITION, at: 'c.at' }],
  events: ['payment_id', { ...ABOUT, id: idOf('evt'), position: POSITION }],
  delivery_attempts: [
    '(SELECT payment_id FROM events WHERE id = event_id)',
    { id: idOf('del'), event_id: idOf('evt') },
  ],
  outbox: ['id', { id: PAYMENT }],
};

/** The copies are spread over the last 20 hours, with keys and references as random as real ones. */
export async function copyPayment(stage, databaseUrl, paymentId, count) {
  const query = (sql, values) => stage.query(databaseUrl, sql, values);
  await query(`
    CREATE UNLOGGED TABLE copies AS
    SELECT age, now() - interval '1 minute' - interval '20 hours' * age / ${count} AS at,
           gen_random_uuid()::text AS key, md5(random()::text) AS random
    FROM generate_series(${count}, 1, -1) age`);
  const fill = async ([table, [owner, changes]]) => {
    const columns = await query(
      `SELECT column_name AS name FROM information_schema.columns
       WHERE table_name = $1 AND is_identity = 'NO'`,
      [table],
    );
    const names = columns.map(({ name }) => name);
    await query(
      `WITH model AS MATERIALIZED (SELECT * FROM ${table} WHERE ${owner} = $1)
       INSERT INTO ${table} (${names.join()})
       SELECT ${names.map((name) => changes[name] ?? `t.${name}`).join()}
       FROM copies c, LATERAL (SELECT * FROM model WHERE c.age > 0 OFFSET 0) t`,
      [paymentId],
    );
  };
  await Promise.all(Object.entries(TABLES).map(fill));
  // The checkpoints are made again, to take in the copies.
  await query('DROP TABLE copies; DELETE FROM balance_checkpoints');
  await query('VACUUM ANALYZE');
  await query('CHECKPOINT');
}
