/** A shop whose provider tells no balance, so that a planted record is the only difference. */
export async function shopWithoutBalance(system, connection = {}) {
  const shop = await system.shop(connection);
  shop.provider.onBalances = () => [501, {}];
  return shop;
}

export async function declined(shop) {
  shop.provider.onSend = (apply) => apply({ status: 'declined' });
  const payment = await shop.reaches(await shop.pay(), 'failed');
  shop.provider.onSend = (apply) => apply();
  return payment;
}

/** A transfer that payonce never asked for. */
export function stranger(fields = {}) {
  const transfer = {
    id: 'theirs',
    provider_id: 'tr_stranger',
    kind: 'charge',
    status: 'completed',
  };
  return {
    ...transfer,
    amount: '7',
    currency: 'USD',
    created_at: new Date().toISOString(),
    ...fields,
  };
}

/** Rewrites when an operation was accepted and when it ended, since a test cannot wait for days. */
export function backdate(system, { id }, createdAt, endedAt = createdAt) {
  const sql = 'UPDATE operations SET created_at = $2, ended_at = $3 WHERE id = $1';
  return system.database.query(sql, [id, createdAt, endedAt]);
}
