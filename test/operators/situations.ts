import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.js';
import { HANG_UP } from '../support/http-server.js';

/** Short enough to wait out, and long enough for a loaded machine to answer in. */
export const QUICK = { timeout_ms: 2000 };

/** From now on the provider applies transfers without answering, and has no look-up. */
export function goSilent({ provider }, fields = {}) {
  provider.onSend = (_apply, request) => {
    // With no expiry, a request that a loaded machine delays is still applied.
    provider.apply({ ...request, expires_at: undefined }, fields);
    return HANG_UP;
  };
  provider.onLookUp = () => [501];
}

/** Waits until an operation is unknown with its case open, and no attempt can still take effect. */
export async function quiet(admin, shop, operation) {
  await admin.caseOpens({ payment_id: operation.payment_id ?? operation.id });
  const attempts = (await admin.timeline({ id: operation.payment_id ?? operation.id })).filter(
    ({ kind }) => kind === 'attempt',
  );
  await sleep(Math.max(0, Date.parse(attempts.at(-1).evidence.answer_by) - Date.now() + 10));
  return shop.reaches(operation, 'unknown');
}

/** Puts off an operation's next look-up, so that only what the test does can settle it. */
export function stopPolling(system, { id }) {
  return eventually(async () => {
    const parked = await system.database.query(
      `UPDATE outbox SET due_at = now() + interval '1 day'
       WHERE id = $1 AND lease IS NULL RETURNING true`,
      [id],
    );
    expect(parked).toHaveLength(1);
  });
}

export async function passDeadline(system, operation) {
  await system.database.query('UPDATE operations SET deadline = now() WHERE id = $1', [
    operation.id,
  ]);
  await system.admin.act(operation, 'recheck').expect(200);
}

export async function entriesOf(admin, { id }) {
  const { data } = await admin.read(`/admin/payments/${id}/ledger`);
  return data.map(({ type, from, to, amount }) => `${type} ${amount} ${from} → ${to}`);
}

export async function eventsOf(system, { id }) {
  const sql = 'SELECT type FROM events WHERE operation_id = $1 ORDER BY position';
  return (await system.database.query(sql, [id])).map(({ type }) => type);
}

export async function manualEntriesOf(admin, payment) {
  return (await admin.timeline(payment)).filter(({ kind }) => kind === 'manual');
}

export function countByStatus(answers) {
  const counts = {};
  for (const { status } of answers) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}
