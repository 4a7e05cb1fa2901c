import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database/database.js';
import { snakeCase } from '../platform/database/naming.js';
import { OURS_FIELDS, type Ours, type Pair } from './comparison.js';
import type { Reconciliation } from './reconciliation.entity.js';
import { keysOf, type StoredRecord } from './records.js';
import { BATCH } from './stages/step.js';

const OURS = OURS_FIELDS.map((field) => `o.${snakeCase(field)}`).join(', ');

const ENDED = `
  SELECT ${OURS} FROM operations o
  WHERE connection_id = $1 AND (ended_at, id) > ($2, $3) AND ended_at < $4
  ORDER BY ended_at, id LIMIT ${BATCH}`;

const ENDED_AT = `SELECT ended_at::text AS time FROM operations WHERE id = $1`;

const DOUBTED = `
  SELECT ${OURS}, d.key AS cursor
  FROM reconciliation_doubts d,
    LATERAL (SELECT * FROM operations WHERE id = d.operation_id LIMIT 1) o
  WHERE d.key > $1 AND d.key < $2 ORDER BY d.key LIMIT ${BATCH}`;

const RECORDS = `
  SELECT r.* FROM unnest($1::text[]) wanted(id), LATERAL (
    SELECT * FROM reconciliation_records
    WHERE operation_id = wanted.id AND reconciliation_id = $2 ORDER BY at, copy
  ) r`;

interface PairBatch {
  pairs: Pair[];
  /** Undefined after the last batch. */
  cursor: string | undefined;
}

/** Reads operations together with their records, a batch at a time. */
@Injectable()
export class Pairs {
  constructor(private readonly database: Database) {}

  /** An operation belongs to the period in which it ended, so that each is in exactly one. */
  async ended(run: Reconciliation): Promise<PairBatch> {
    const { cursor = '' } = run.progress;
    const [last] = await this.database.query<{ time: string }>(ENDED_AT, [cursor]);
    const operations = await this.database.query<Ours>(ENDED, [
      run.connectionId,
      last?.time ?? run.periodFrom,
      cursor,
      run.periodTo,
    ]);
    return { pairs: await this.pair(run, operations), cursor: operations[BATCH - 1]?.id };
  }

  async doubted(run: Reconciliation): Promise<PairBatch> {
    const bounds = keysOf(run.id, run.progress.cursor);
    const operations = await this.database.query<Ours & { cursor: string }>(DOUBTED, bounds);
    return { pairs: await this.pair(run, operations), cursor: operations[BATCH - 1]?.cursor };
  }

  private async pair(run: Reconciliation, operations: Ours[]): Promise<Pair[]> {
    const pairs = new Map<string | null, Pair>(
      operations.map((ours) => [ours.id, { ours, records: [] }]),
    );
    const records = await this.database.query<StoredRecord>(RECORDS, [[...pairs.keys()], run.id]);
    for (const record of records) pairs.get(record.operationId)?.records.push(record);
    return [...pairs.values()];
  }
}
