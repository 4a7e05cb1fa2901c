import type { OpenConnection } from '../../connections/connections.js';
import { wake } from '../../outbox/outbox-writes.js';
import { workOn } from '../../payments/store/operation-writes.js';
import type { Change } from '../../platform/database/write.js';
import { noAnswer } from '../../rails/provider-call.js';
import type { Progress, Reconciliation } from '../reconciliation.entity.js';

/** Rows in one step. It bounds a run's memory, and the length of its transactions. */
export const BATCH = 1_000;

/** Look-ups are spaced out, so that they leave a provider's rate limit to new payments. */
export const LOOK_UP_GAP_MS = 50;

/** What one step of a stage did. Its writes commit together with the run's new progress. */
export interface Step {
  writes?: Change;
  progress?: Partial<Progress>;
  /** The stage has more to do. */
  more: boolean;
  waitMs?: number;
}

export type TakeStep = (run: Reconciliation, connection: OpenConnection) => Promise<Step>;

/** The rail did not give what a step needs. The message is safe to show. */
export class RailFailed extends Error {}

export async function askRail<Answer>(question: () => Promise<Answer>): Promise<Answer> {
  try {
    return await question();
  } catch (error) {
    throw new RailFailed(noAnswer(error).reason);
  }
}

/** Asks the payment worker to look at operations. Whatever it learns, it records in the usual way. */
export function lookUps({ merchantId, connectionId, progress }: Reconciliation, ids: string[]) {
  return [...new Set(ids)].map((id, place) =>
    wake(workOn({ id, merchantId, connectionId }), (progress.lookUps + place) * LOOK_UP_GAP_MS),
  );
}
