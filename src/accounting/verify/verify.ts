import type { Database } from '../../platform/database/database.js';
import { BOOK_CHECKS } from './book-checks.js';
import { OPERATION_CHECKS } from './operation-checks.js';

/** Enough to act on, and a bound on memory when a whole table is wrong. */
const MAX_IDS = 100;

export interface Finding {
  name: string;
  promise: string;
  /** How many things break the promise, and the first of their ids. */
  count: number;
  ids: string[];
}

/** Audits the stored data, giving each finding as soon as it is known. It changes nothing. */
export async function* verify(database: Database): AsyncGenerator<Finding> {
  for (const { name, promise, sql } of [...OPERATION_CHECKS, ...BOOK_CHECKS]) {
    const rows = await database.query<{ id: string; count: number }>(
      `SELECT id, count(*) OVER ()::int AS count FROM (${sql}) broken
       GROUP BY id ORDER BY id LIMIT ${MAX_IDS}`,
    );
    yield { name, promise, count: rows[0]?.count ?? 0, ids: rows.map(({ id }) => id) };
  }
}
