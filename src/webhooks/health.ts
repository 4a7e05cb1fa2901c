import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Database } from '../platform/database/database.js';
import { idFloor, timeOf } from '../platform/ids.js';
import { laneOfEndpoint } from './delivery/delivery-work.js';
import type { Endpoint } from './endpoint.entity.js';

/** Counting stops here, so that a backlog of any size is quick to look at. */
const MAX_COUNT = 100_000;

const LATEST = `
  SELECT success.id AS last_success, failure.id AS last_failure,
         first.id AS first_failure, first.event_id AS first_failed_event_id
  FROM (SELECT max(id) AS id FROM delivery_attempts WHERE endpoint_id = $1 AND delivered) success
  JOIN (SELECT max(id) AS id FROM delivery_attempts WHERE endpoint_id = $1 AND NOT delivered)
    failure ON true
  LEFT JOIN LATERAL (
    SELECT id, event_id FROM delivery_attempts
    WHERE endpoint_id = $1 AND NOT delivered AND id > greatest(success.id, $2)
    ORDER BY id LIMIT 1
  ) first ON true`;

const BACKLOG = `
  SELECT (SELECT count(*)::int FROM (SELECT FROM outbox WHERE lane = $1 LIMIT ${MAX_COUNT}) w)
           AS waiting,
         (SELECT count(*)::int FROM (
            SELECT FROM missed_deliveries WHERE endpoint_id = $2 LIMIT ${MAX_COUNT}) m) AS missed`;

export interface TrackRecord {
  lastSuccessAt: Date | null;
  lastFailureAt: Date | null;
  /** The start of the run of failures that no success has yet ended, and the event that began it. */
  failingSince: Date | null;
  firstFailedEventId: string | null;
}

/** How an endpoint is doing. It is read from the attempts, and stored nowhere. */
@Injectable()
export class Health {
  constructor(private readonly database: Database) {}

  async trackRecord(endpoint: Endpoint, transaction?: EntityManager): Promise<TrackRecord> {
    const [row] = await this.database.query<Record<string, string | null>>(
      LATEST,
      [endpoint.id, idFloor('del', endpoint.activeSince)],
      transaction,
    );
    return {
      lastSuccessAt: startOf(row?.lastSuccess),
      lastFailureAt: startOf(row?.lastFailure),
      failingSince: startOf(row?.firstFailure),
      firstFailedEventId: row?.firstFailedEventId ?? null,
    };
  }

  async view(endpoint: Endpoint, transaction?: EntityManager) {
    const record = await this.trackRecord(endpoint, transaction);
    const [backlog] = await this.database.query<{ waiting: number; missed: number }>(
      BACKLOG,
      [laneOfEndpoint(endpoint.id), endpoint.id],
      transaction,
    );
    const status = record.failingSince ? ('failing' as const) : ('healthy' as const);
    return {
      status: endpoint.disabledReason ? ('disabled' as const) : status,
      last_success_at: record.lastSuccessAt,
      last_failure_at: record.lastFailureAt,
      failing_since: record.failingSince,
      waiting: backlog?.waiting ?? 0,
      missed: backlog?.missed ?? 0,
    };
  }
}

function startOf(attemptId: string | null | undefined): Date | null {
  return attemptId ? timeOf(attemptId) : null;
}
