import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { OPEN_STATUSES } from '../payments/machine/statuses.js';
import { Database } from '../platform/database/database.js';
import { IsOneOf } from '../platform/input/fields.js';
import { ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { BACKLOG, CASE_COUNTS, VOLUME } from './overview-shapes.js';
import { OverviewVolume, RANGES, type Range } from './overview-volume.js';

class VolumeQuery {
  @IsOneOf(Object.keys(RANGES), { optional: true, description: 'Default 24h.' })
  range?: Range;
}

// Each of these reads only live work, so its cost does not grow with what is stored.
const CASES = `
  SELECT kind, count(*)::int AS count, min(opened_at) AS oldest
  FROM cases WHERE closed_at IS NULL GROUP BY kind ORDER BY kind`;

const UNKNOWN = `
  SELECT (ARRAY['minute', 'hour', 'day', 'longer'])[1 + width_bucket(
           now() - created_at, ARRAY['1 minute', '1 hour', '1 day']::interval[])] AS age,
         count(*)::int AS count
  FROM operations WHERE status = 'unknown' GROUP BY 1`;

const OUTBOX = `
  SELECT split_part(lane, '/', 1) AS topic, count(*)::int AS scheduled,
         count(*) FILTER (WHERE due_at <= now())::int AS due,
         greatest(0, extract(epoch FROM now() - min(due_at)))::float8 AS lag
  FROM outbox GROUP BY 1 ORDER BY 1`;

const CONNECTIONS = `
  SELECT id, sum(open)::int AS open, sum(unknown)::int AS unknown, sum(faults)::int AS faults
  FROM (
    SELECT connection_id, count(*), count(*) FILTER (WHERE status = 'unknown'), 0
    FROM operations WHERE status <> 'completed' AND status = ANY ($1) GROUP BY 1
    UNION ALL
    SELECT connection_id, 0, 0, 1 FROM cases WHERE closed_at IS NULL AND kind = 'connection_fault'
  ) part(id, open, unknown, faults) GROUP BY id`;

@ApiTags('Admin: overview')
@Access('viewer')
@Controller('admin/overview')
export class OverviewController {
  constructor(
    private readonly database: Database,
    private readonly volume: OverviewVolume,
  ) {}

  @Get('volume')
  @Documented('adminGetVolume', 'Count payments over time, oldest first', { answer: VOLUME })
  getVolume(@ParsedQuery() { range = '24h' }: VolumeQuery) {
    return this.volume.over(range);
  }

  @Get('cases')
  @Documented('adminCountOpenCases', 'Count open cases by kind', { answer: CASE_COUNTS })
  async countOpenCases() {
    return { data: await this.database.query(CASES), next_cursor: null };
  }

  @Get('backlog')
  @Documented('adminGetBacklog', 'Read the backlog', { answer: BACKLOG })
  async getBacklog() {
    const unknown = await this.database.query<{ age: string; count: number }>(UNKNOWN);
    const outbox = await this.database.query<{ lag: number }>(OUTBOX);
    return {
      at: new Date(),
      unknown_by_age: Object.fromEntries(unknown.map(({ age, count }) => [age, count])),
      outbox: outbox.map(({ lag, ...topic }) => ({ ...topic, lag_seconds: lag })),
      connections: await this.database.query(CONNECTIONS, [OPEN_STATUSES]),
    };
  }
}
