// Changes to the database that spare a test a wait, or needless work.

/** Moves the times in an operation's attempts some days into the past. */
export function ageAttempts(system, { id }, days) {
  const earlier = (name) => `'${name}', (plan->>'${name}')::bigint - ${days * 86_400_000}`;
  return system.database.query(
    `UPDATE attempts SET plan = plan::jsonb || jsonb_build_object(
       ${earlier('repeatableUntil')}, ${earlier('quietAt')}) WHERE operation_id = $1`,
    [id],
  );
}

/** Payouts that a test leaves in flight would otherwise poll their chain until its file ends. */
export function stopWork(system, merchant) {
  return system.database.query('DELETE FROM outbox WHERE merchant_id = $1', [merchant.id]);
}
