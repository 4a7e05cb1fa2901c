import { Injectable } from '@nestjs/common';
import { Gauge } from 'prom-client';
import { CASE_KINDS } from '../cases/case-kinds.js';
import { LANE_HEADS } from '../outbox/leases.js';
import { Database } from '../platform/database/database.js';
import { Metrics } from '../platform/metrics.js';

const UNKNOWN = `FROM operations WHERE status = 'unknown'`;

/** Each query gives a `value`, and a `label` if the gauge has one. */
const GAUGES: { name: string; help: string; label?: string; sql: string }[] = [
  {
    name: 'payonce_outbox_lag_seconds',
    help: 'How long the oldest due job has been waiting.',
    label: 'topic',
    sql: `${LANE_HEADS} SELECT split_part(lane, '/', 1) AS label,
            greatest(0, extract(epoch FROM now() - min(due_at)))::float8 AS value
          FROM head GROUP BY 1`,
  },
  {
    name: 'payonce_unknown_operations',
    help: 'Payments and refunds whose outcome is unknown.',
    sql: `SELECT count(*)::int AS value ${UNKNOWN}`,
  },
  {
    name: 'payonce_unknown_oldest_seconds',
    help: 'The age of the oldest of them.',
    sql: `SELECT coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS value ${UNKNOWN}`,
  },
  {
    name: 'payonce_open_cases',
    help: 'Cases that wait for an operator.',
    label: 'kind',
    sql: `SELECT label, count(c.id)::int AS value FROM unnest('{${CASE_KINDS.join()}}'::text[]) label
          LEFT JOIN cases c ON c.kind = label AND c.closed_at IS NULL GROUP BY label`,
  },
];

/** What pages someone. It is read from the database at each scrape, so every process reports the same. */
@Injectable()
export class BacklogMetrics {
  constructor(database: Database, metrics: Metrics) {
    for (const { name, help, label, sql } of GAUGES) {
      new Gauge({
        name,
        help,
        labelNames: label ? [label] : [],
        registers: [metrics],
        async collect() {
          const rows = await database.query<{ label?: string; value: number }>(sql);
          this.reset();
          for (const row of rows) this.set(label ? { [label]: row.label } : {}, row.value);
        },
      });
    }
  }
}
