import { eventually } from './eventually.js';

const HOUR_MS = 3_600_000;

/** Waits for a run to end, and gives it with its `discrepancies`. */
export async function ended(system, { id }) {
  const path = `/admin/reconciliations/${id}`;
  const run = await eventually(async () => {
    const latest = await system.admin.read(path);
    expect(latest.status).not.toBe('running');
    return latest;
  });
  const { data } = await system.admin.read(`${path}/discrepancies`, { limit: 100 });
  return { ...run, discrepancies: data };
}

/** Starts a run. Unless a period is given, it is from an hour ago to an hour ahead. */
export function startRun(system, connection, period = {}) {
  const { from = new Date(Date.now() - HOUR_MS), to = new Date(Date.now() + HOUR_MS) } = period;
  return system.admin.create('/admin/reconciliations', { connection_id: connection.id, from, to });
}

/** The discrepancies that a run finds. The run must complete. */
export async function reconcile(system, connection, period = {}) {
  const run = await ended(system, await startRun(system, connection, period));
  expect(run).toMatchObject({ status: 'completed', error: null });
  return run.discrepancies;
}
