// Stripe's own record of a period, for reconciliation: its intents, and then its refunds.

import type { Repeatable, Sighting } from '../observation.js';
import { RailError } from '../provider-call.js';
import type { Period, RailRecord } from '../rail.js';
import { idOf, operationIdOf, readIntent, readRefund } from './readings.js';
import type { StripeApi } from './stripe-api.js';

const REFUNDS = 'refunds';
const INTENTS = 'intents';

/** A cursor is the name of a list and, after a colon, the id to go on from. */
export async function listBook(
  api: StripeApi,
  { from, to }: Period,
  cursor: string | null,
): Promise<{ records: RailRecord[]; next: string | null }> {
  const [list, after] = (cursor ?? INTENTS).split(':');
  // Stripe counts whole seconds. Rounding both ends up puts each object in exactly one period.
  const created = { gte: Math.ceil(from.getTime() / 1000), lt: Math.ceil(to.getTime() / 1000) };

  if (list === REFUNDS) {
    const expand = ['data.balance_transaction'];
    const { items, next } = await api.page(
      'refunds.list',
      (sdk, paging) => sdk.refunds.list({ created, expand, ...paging }),
      after,
    );
    const records = items.flatMap((refund) => {
      const { payment_intent: intent } = refund;
      return toRecord(
        'refund',
        refund,
        readRefund(refund),
        typeof intent === 'string' ? intent : undefined,
      );
    });
    return { records, next: next === undefined ? null : `${REFUNDS}:${next}` };
  }

  const expand = ['data.latest_charge.balance_transaction'];
  const { items, next } = await api.page(
    'intents.list',
    (sdk, paging) => sdk.paymentIntents.list({ created, expand, ...paging }),
    after,
  );
  const records = items.flatMap((intent) => toRecord('charge', intent, readIntent(intent)));
  return { records, next: next === undefined ? REFUNDS : `${INTENTS}:${next}` };
}

/** An intent that was never confirmed is no line of the book. */
function toRecord(
  kind: RailRecord['kind'],
  object: { id: string; created: number; metadata: unknown },
  shown: Sighting | Repeatable,
  refundOf?: string,
): RailRecord[] {
  if (shown.kind === 'repeatable') return [];
  const { money, fee } = shown;
  const at = new Date(object.created * 1000);
  if (!money || Number.isNaN(at.getTime())) {
    throw new RailError(`Stripe listed a ${kind} that cannot be read.`);
  }
  const status = shown.kind === 'declining' || shown.kind === 'abandoned' ? 'declined' : shown.kind;
  const ids = { providerId: idOf(object), operationId: operationIdOf(object) };
  return [{ kind, status, ...money, fee, at, ...ids, refundOf }];
}
