import pg from 'pg';
import { DataSource, type DataSourceOptions, type EntityManager } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import type { Config } from '../config.js';
import { sha256 } from '../secrets.js';
import { StartupError } from '../startup-error.js';
import { camelCase, SnakeCaseColumns } from './naming.js';

export type Schema = Pick<DataSourceOptions, 'entities' | 'migrations'>;

/** SQL that runs often enough to be worth preparing. */
export interface Statement {
  name: string;
  text: string;
}

export function prepared(text: string): Statement {
  return { name: sha256(text).toString('hex', 0, 12), text };
}

const CONNECT_TIMEOUT_MS = 5_000;
const STATEMENT_TIMEOUT_MS = 30_000;

/**
 * A prepared plan that was made for an empty table scans it whole once it has grown. Dropping a
 * connection's plans after some time spent in them bounds that harm. Tables grow fastest when they
 * are new, so the time starts short and doubles.
 */
const FIRST_PLAN_LIFE_MS = 250;
const LONGEST_PLAN_LIFE_MS = 2_000;

/** Turns synchronous commit on for this transaction, keeping any stronger setting. */
export const COMMIT_DURABLY = `CASE WHEN current_setting('synchronous_commit') = 'off'
  THEN set_config('synchronous_commit', 'on', true) END`;

/** Set in each transaction, since a pooler in transaction mode keeps no session settings. */
const TRANSACTION_SETTINGS = `SELECT ${COMMIT_DURABLY}, set_config('lock_timeout', '5s', true),
  set_config('idle_in_transaction_session_timeout', '10s', true)`;

/** The connections that reach PostgreSQL directly, and how long each has run its current plans. */
const plans = new WeakMap<pg.ClientBase, { ageMs: number; lifeMs: number }>();

/** A pooler makes up its own process id, which is how a direct connection is told from it. */
async function setUpSession(client: pg.ClientBase & { processID?: number }): Promise<void> {
  // The query in flight gets the same error. Without a listener it would also end the process.
  client.on('error', () => undefined);
  const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  if (rows[0]?.pid !== client.processID) return;
  await client.query(
    `SET statement_timeout = ${STATEMENT_TIMEOUT_MS}; SET jit = off; SET random_page_cost = 1.1`,
  );
  plans.set(client, { ageMs: 0, lifeMs: FIRST_PLAN_LIFE_MS });
}

/** Every `numeric` here is a whole amount, so it is read as a bigint. Cast fractions to float8. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.NUMERIC, BigInt);

/** The process's one connection pool: TypeORM for ordinary work, plain SQL where it is clearer. */
export class Database {
  readonly manager: EntityManager;
  private readonly pool: pg.Pool;

  private constructor(readonly source: DataSource) {
    this.manager = source.manager;
    this.pool = (source.driver as PostgresDriver).master as pg.Pool;
  }

  /** With `patient`, statements have no time limit, as migrations and audits need. */
  static async connect(
    config: Config,
    schema: Schema,
    { patient = false } = {},
  ): Promise<Database> {
    const limits = { onConnect: setUpSession, query_timeout: STATEMENT_TIMEOUT_MS + 1_000 };
    const source = new DataSource({
      type: 'postgres',
      url: config.databaseUrl,
      applicationName: 'payonce',
      poolSize: config.poolSize,
      connectTimeoutMS: CONNECT_TIMEOUT_MS,
      namingStrategy: new SnakeCaseColumns(),
      invalidWhereValuesBehavior: { null: 'throw', undefined: 'throw' },
      installExtensions: false,
      extra: { types, keepAlive: true, idleTimeoutMillis: 300_000, ...(patient ? {} : limits) },
      ...schema,
    });
    await source.initialize().catch((error: unknown) => {
      const { message, code } = error as NodeJS.ErrnoException;
      throw new StartupError(`Cannot use the database in DATABASE_URL: ${message || code}`);
    });
    return new Database(source);
  }

  /** Runs SQL, inside `transaction` if one is given. Column names come back in camelCase. */
  async query<Row>(
    sql: string | Statement,
    values: unknown[] = [],
    transaction?: EntityManager,
  ): Promise<Row[]> {
    if (transaction?.queryRunner) {
      return run((await transaction.queryRunner.connect()) as pg.PoolClient, sql, values);
    }
    const client = await this.pool.connect();
    try {
      const rows = await run<Row>(client, sql, values);
      client.release();
      return rows;
    } catch (error) {
      // After anything but a plain SQL error, the connection may be dead or still at work.
      client.release(!(error instanceof pg.DatabaseError && error.severity === 'ERROR'));
      throw error;
    }
  }

  /** `work` must use only the manager that it is given: the pool may have no second connection. */
  transaction<Result>(work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    return this.source.transaction(async (manager) => {
      await manager.query(TRANSACTION_SETTINGS);
      return work(manager);
    });
  }

  /** Runs `sql` on each new connection before anything else may use it. */
  guardNewConnections(sql: string): void {
    Object.assign(this.pool.options, {
      onConnect: async (client: pg.ClientBase) => {
        await setUpSession(client);
        await client.query(sql);
      },
    });
  }

  close(): Promise<void> {
    return this.source.destroy();
  }
}

async function run<Row>(
  client: pg.PoolClient,
  sql: string | Statement,
  values: unknown[],
): Promise<Row[]> {
  const current = plans.get(client);
  if (typeof sql === 'string' || !current) {
    const text = typeof sql === 'string' ? sql : sql.text;
    return toRows(await client.query({ text, values, rowMode: 'array' }));
  }
  if (current.ageMs > current.lifeMs) {
    await client.query('DISCARD PLANS');
    current.ageMs = 0;
    current.lifeMs = Math.min(2 * current.lifeMs, LONGEST_PLAN_LIFE_MS);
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
