import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { WriteKind } from '../platform/database/write.js';
import type { Caller } from '../platform/http/caller.js';
import type { Page } from '../platform/http/page.js';

/** One line of a payment's story, as it is stored and shown. */
export type Entry = { summary: string; attempt_id?: string; evidence?: object } & (
  | { kind: 'acceptance' | 'attempt' | 'observation' }
  | { kind: 'transition'; from: string; to: string; evidence: object }
  | { kind: 'webhook'; event_id: string; endpoint_id: string }
  | { kind: 'manual'; action: string; actor: string; operator_id: string; reason: string }
);

/** The entries of one commit share a row. A refund's rows are filed under its payment. */
export interface TimelineRow {
  merchantId: string;
  paymentId: string;
  operationId: string;
  requestId: string | null;
  at: Date;
  entries: Entry[];
}

export const appendTimeline = WriteKind.insert<TimelineRow>('timeline', {
  merchantId: 'text',
  paymentId: 'text',
  operationId: 'text',
  requestId: 'text',
  at: 'timestamptz',
  entries: 'json',
});

/** `did` completes a sentence that starts with the operator's name. */
export function manualEntry(
  operator: Caller,
  { action, did, reason }: { action: string; did: string; reason: string },
): Entry {
  const summary = `${operator.name} ${did}.`;
  return {
    kind: 'manual',
    summary,
    action,
    actor: operator.name,
    operator_id: operator.id,
    reason,
  };
}

const ROWS_A_PAGE = 1_000;

@Injectable()
export class Timeline {
  constructor(private readonly database: Database) {}

  /** Oldest first. */
  async of(merchantId: string, paymentId: string, cursor = '0'): Promise<Page<object>> {
    const rows = await this.database.query<TimelineRow & { seq: string }>(
      `SELECT seq, operation_id, request_id, at, entries FROM timeline
       WHERE payment_id = $1 AND merchant_id = $2 AND seq > $3 ORDER BY seq LIMIT $4`,
      [paymentId, merchantId, cursor, ROWS_A_PAGE],
    );
    const data = rows.flatMap(({ at, operationId, requestId, entries }) =>
      entries.map((entry) => ({ at, operation_id: operationId, request_id: requestId, ...entry })),
    );
    return { data, next_cursor: rows[ROWS_A_PAGE - 1]?.seq ?? null };
  }
}
