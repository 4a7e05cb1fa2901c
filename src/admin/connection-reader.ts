import { Injectable } from '@nestjs/common';
import { ConnectionEditor } from '../connections/connection-editor.js';
import { Connections, type OpenConnection } from '../connections/connections.js';
import type { ResourceReader } from '../idempotency/idempotent-route.js';
import { OPEN_STATUSES, STATUSES, type Status } from '../payments/machine/statuses.js';
import { DAY_MS } from '../platform/calendar.js';
import { Database } from '../platform/database/database.js';
import type { Caller } from '../platform/http/caller.js';
import { idFloor } from '../platform/ids.js';
import { noAnswer } from '../rails/provider-call.js';

// Open operations are all counted. Final ones only grow in number, so just the last day's are.
const COUNTS = `
  SELECT status, count(*)::int AS count, min(created_at) AS oldest FROM operations
  WHERE merchant_id = $1 AND connection_id = $2 AND status <> 'completed' AND status = ANY ($3)
  GROUP BY status
  UNION ALL
  SELECT status, count(*)::int, NULL FROM operations
  WHERE merchant_id = $1 AND connection_id = $2 AND status <> ALL ($3)
    AND (id >= $4 AND id < 'pb' OR id >= $5)
  GROUP BY status`;

@Injectable()
export class ConnectionReader implements ResourceReader {
  constructor(
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly editor: ConnectionEditor,
  ) {}

  /** A connection with its health. */
  async current(_caller: Caller, id: string) {
    const connection = await this.connections.get(id);
    const chain = await connection.rail
      .inspect?.()
      .catch((error: unknown) => ({ error: noAnswer(error).reason }));
    return { ...this.view(connection), ...(await this.counts(connection)), chain: chain ?? null };
  }

  view(connection: OpenConnection) {
    return this.editor.view({ ...connection, rail: connection.railName }, connection.rail.profile);
  }

  private async counts({ id, merchantId }: OpenConnection) {
    const since = new Date(Date.now() - DAY_MS);

    const rows = await this.database.query<{ status: Status; count: number; oldest: Date | null }>(
      COUNTS,
      [merchantId, id, OPEN_STATUSES, idFloor('pay', since), idFloor('ref', since)],
    );
    const countOf = (status: Status) => rows.find((row) => row.status === status)?.count ?? 0;
    const ages = rows.flatMap(({ oldest }) => (oldest ? [Date.now() - oldest.getTime()] : []));
    return {
      counts: Object.fromEntries(STATUSES.map((status) => [status, countOf(status)])),
      oldest_open_seconds: ages.length > 0 ? Math.floor(Math.max(...ages) / 1000) : null,
    };
  }
}
