// How one connection is set up, and how a statement is run on it.

import type pg from 'pg';
import { camelCase } from './naming.js';

/** SQL that runs often enough to be worth preparing. */
export interface Statement {
  name: string;
  text: string;
}

export const STATEMENT_TIMEOUT_MS = 30_000;

/**
 * A prepared plan that was made for an empty table scans it whole once it has grown. Dropping a
 * connection's plans after some time spent in them bounds that harm. Tables grow fastest when they
 * are new, so the time starts short and doubles.
 */
const FIRST_PLAN_LIFE_MS = 250;
const LONGEST_PLAN_LIFE_MS = 2_000;

/** The connections that reach PostgreSQL directly, and how long each has run its current plans. */
const plans = new WeakMap<pg.ClientBase, { ageMs: number; lifeMs: number }>();

/** A pooler makes up its own process id, which is how a direct connection is told from it. */
export async function setUpSession(client: pg.ClientBase & { processID?: number }): Promise<void> {
  // The query in flight gets the same error. Without a listener it would also end the process.
  client.on('error', () => undefined);
  const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  if (rows[0]?.pid !== client.processID) return;
  await client.query(
    `SET statement_timeout = ${STATEMENT_TIMEOUT_MS}; SET jit = off; SET random_page_cost = 1.1`,
  );
  plans.set(client, { ageMs: 0, lifeMs: FIRST_PLAN_LIFE_MS });
}

export function isDirect(client: pg.ClientBase): boolean {
  return plans.has(client);
}

export async function run<Row>(
  client: pg.ClientBase,
  sql: string | Statement,
  values: unknown[],
): Promise<Row[]> {
  const current = plans.get(client);
  if (typeof sql === 'string' || !current) {
    const text = typeof sql === 'string' ? sql : sql.text;
    return toRows(await client.query({ text, values, rowMode: 'array' }));
  }
  if (current.ageMs > current.lifeMs) {
    current.ageMs = 0;
    current.lifeMs = Math.min(2 * current.lifeMs, LONGEST_PLAN_LIFE_MS);
    await client.query('DISCARD PLANS');
  }
  const startedAt = performance.now();
  const result = await client.query({ name: sql.name, text: sql.text, values, rowMode: 'array' });
  current.ageMs += performance.now() - startedAt;
  return toRows(result);
}

function toRows<Row>({ fields, rows }: pg.QueryArrayResult<unknown[]>): Row[] {
  const names = fields.map(({ name }) => camelCase(name));
  // An object that is given many properties one by one becomes a hash table, and slow to copy.
  const blank = Object.fromEntries(names.map((name) => [name, null]));
  return rows.map((cells) => {
    const row: Record<string, unknown> = { ...blank };
    names.forEach((name, index) => (row[name] = cells[index]));
    return row as Row;
  });
}
