import { WriteKind, type Change } from '../../platform/database/write.js';
import { appendTimeline, type Entry } from '../../timeline/timeline.js';
import type { DeliveryAttempt } from '../delivery-attempt.entity.js';
import type { Delivery } from './delivery-store.js';
import type { DeliveryKey } from './delivery-work.js';

const KEY_COLUMNS = { endpointId: 'text', merchantId: 'text', eventId: 'text' } as const;

const appendAttempt = WriteKind.insert<DeliveryAttempt>('delivery_attempts', {
  ...KEY_COLUMNS,
  id: 'text',
  trigger: 'text',
  number: 'int',
  delivered: 'boolean',
  durationMs: 'int',
  status: 'int',
  response: 'text',
  error: 'text',
  nextAttemptAt: 'timestamptz',
});

export const fileAsMissed = WriteKind.insert<DeliveryKey>(
  'missed_deliveries',
  KEY_COLUMNS,
  'ON CONFLICT DO NOTHING',
);

export const clearMissed = new WriteKind<DeliveryKey>({
  name: 'clear_missed',
  columns: KEY_COLUMNS,
  sql: (rows) => `
    DELETE FROM missed_deliveries m USING ${rows} r
    WHERE (m.endpoint_id, m.merchant_id, m.event_id) = (r.endpoint_id, r.merchant_id, r.event_id)`,
});

/** The attempt's own record, and its line in the payment's timeline. */
export function recordAttempt(delivery: Delivery, attempt: DeliveryAttempt): Change {
  const { merchantId, paymentId, operationId } = delivery;
  const entry: Entry = {
    kind: 'webhook',
    summary: summaryOf(delivery, attempt),
    attempt_id: attempt.id,
    event_id: attempt.eventId,
    endpoint_id: attempt.endpointId,
    evidence: { delivered: attempt.delivered, status: attempt.status, trigger: attempt.trigger },
  };
  const row = {
    merchantId,
    paymentId,
    operationId,
    requestId: null,
    at: new Date(),
    entries: [entry],
  };
  return [appendAttempt.of(attempt), appendTimeline.of(row)];
}

function summaryOf({ type }: Delivery, attempt: DeliveryAttempt): string {
  const { delivered, status, error, nextAttemptAt } = attempt;
  if (delivered) return `Delivered ${type} (HTTP ${status}).`;
  const cause = error ?? `The endpoint answered HTTP ${status}.`;
  const outlook = nextAttemptAt ? 'It will be tried again.' : 'That was the last attempt.';
  return `Could not deliver ${type}. ${cause} ${outlook}`;
}
