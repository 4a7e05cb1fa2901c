import { eventually } from '../support/eventually.js';

export function adjust(operator, shop, fields = {}, key = undefined) {
  const adjustment = { currency: 'USD', amount: '500', direction: 'in', reason: 'Funding.' };
  const body = { connection_id: shop.connection.id, ...adjustment, ...fields };
  return operator.post('/admin/adjustments', body, key);
}

/** Tries again while another suite's long transaction holds back the cluster's watermark. */
export function trySettling(operator, shop, fields = {}, key = undefined) {
  const body = { connection_id: shop.connection.id, currency: 'USD', until: new Date(), ...fields };
  return eventually(async () => {
    const response = await operator.post('/admin/settlements', body, key);
    expect(response.body.retryable).not.toBe(true);
    return response;
  });
}

/** Closes a period, and gives the settlement with its lines as the merchant reads it. */
export async function settle(operator, shop, fields = {}) {
  const { status, body } = await trySettling(operator, shop, fields);
  expect({ status, body }).toMatchObject({ status: 201 });
  return shop.read(`/settlements/${body.id}`);
}

export async function balanceOf(shop, currency = 'USD') {
  const { data } = await shop.read('/balances');
  const { balance, pending_in, pending_out } = data.find((each) => each.currency === currency);
  return { balance, pending_in, pending_out };
}

/**
 * Writes one adjustment for each amount, as of `at`. Through a client in an open transaction, it
 * stands for a commit that is late.
 */
export function backdate(database, shop, at, amounts) {
  return database.query(
    `WITH made AS (
       INSERT INTO adjustments
       SELECT 'adj_' || md5(random()::text), $1, $2, 'in', amount, 'USD', 'Seed.', 'test', $3
       FROM unnest($4::numeric[]) amount RETURNING *)
     INSERT INTO ledger_entries (merchant_id, connection_id, position, type, source_id,
                                 from_account, to_account, amount, currency, at)
     SELECT merchant_id, connection_id, (SELECT commit_position()), 'adjustment', id,
            'adjustments', 'balance', amount, currency, created_at FROM made`,
    [shop.id, shop.connection.id, at, amounts],
  );
}

/** Waits until one of payonce's statements is blocked by a lock, and gives its backend's id. */
export function blockedStatement(database, pattern) {
  return eventually(async () => {
    const [{ pid }] = await database.query(
      `SELECT pid FROM pg_stat_activity
       WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE $1`,
      [pattern],
    );
    return pid;
  });
}

/** The ids that each failing check of `payonce verify` names. */
export async function brokenChecks(system) {
  const { code, stdout, stderr } = await system.run('verify', '--json');
  expect(stderr).toBe('');
  const failed = JSON.parse(stdout).checks.filter(({ count }) => count > 0);
  expect(code).toBe(failed.length > 0 ? 1 : 0);
  return Object.fromEntries(failed.map(({ name, ids }) => [name, ids]));
}
