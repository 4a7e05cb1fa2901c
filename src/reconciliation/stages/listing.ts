import type { OpenConnection } from '../../connections/connections.js';
import { isStorableText } from '../../platform/http/json-body.js';
import type { RailRecord } from '../../rails/rail.js';
import { CLOCK_MARGIN_MS } from '../comparison.js';
import type { Reconciliation, Window } from '../reconciliation.entity.js';
import { pageWriter, type Theirs } from '../records.js';
import { askRail, RailFailed, type Step } from './step.js';

/** A period may reach far into the future, where there is nothing to list. */
const FUTURE_MS = 86_400_000;

/** What a run lists first: its period, and a margin for the provider's clock. */
export function firstWindow(
  run: Pick<Reconciliation, 'periodFrom' | 'periodTo' | 'createdAt'>,
): Window {
  const from = Math.max(0, run.periodFrom.getTime() - CLOCK_MARGIN_MS);
  const to = Math.min(run.periodTo.getTime(), run.createdAt.getTime() + FUTURE_MS);
  return [from, Math.max(from, to + CLOCK_MARGIN_MS)];
}

/** Stores one page of the rail's list. */
export async function listPage(run: Reconciliation, { rail }: OpenConnection): Promise<Step> {
  const { windows, cursor = null, landmark, steps } = run.progress;
  const [window, ...later] = windows.filter(([from, to]) => from < to);
  if (!window) return { progress: { windows: [] }, more: false };

  const period = { from: new Date(window[0]), to: new Date(window[1]) };
  const { records, next } = await askRail(() => rail.list(period, cursor));
  const writes = records.map(toTheirs).map(pageWriter(run.id));
  const read = { records: run.progress.records + records.length };
  if (next === null) {
    const progress = { ...read, windows: later, cursor: undefined, landmark: undefined };
    return { writes, progress, more: later.length > 0 };
  }

  if (next === landmark || !isStorableText(next)) {
    throw new RailFailed("The provider's list has a cursor that leads nowhere.");
  }
  // Moving the landmark at each power of two finds a circle of any length (Brent's method).
  const isPowerOfTwo = (steps & (steps - 1)) === 0;
  const progress = { ...read, cursor: next, landmark: isPowerOfTwo ? next : landmark };
  return { writes, progress, more: true };
}

function toTheirs({ operationId, refundOf, fee, ...record }: RailRecord): Theirs {
  return {
    ...record,
    namedId: operationId ?? null,
    refundOf: refundOf ?? null,
    feeAmount: fee?.amount ?? null,
    feeCurrency: fee?.currency ?? null,
    line: null,
  };
}
