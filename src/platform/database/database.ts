import pg from 'pg';
import { DataSource, type DataSourceOptions, type EntityManager } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import type { Config } from '../config.js';
import { sha256 } from '../secrets.js';
import { StartupError } from '../startup-error.js';
import { SnakeCaseColumns } from './naming.js';
import { Pipeline } from './pipeline.js';
import { run, setUpSession, STATEMENT_TIMEOUT_MS, type Statement } from './session.js';

export type Schema = Pick<DataSourceOptions, 'entities' | 'migrations'>;

export function prepared(text: string): Statement {
  return { name: sha256(text).toString('hex', 0, 12), text };
}

const CONNECT_TIMEOUT_MS = 5_000;

/** Turns synchronous commit on for this transaction, keeping any stronger setting. */
export const COMMIT_DURABLY = `CASE WHEN current_setting('synchronous_commit') = 'off'
  THEN set_config('synchronous_commit', 'on', true) END`;

/** Set in each transaction, since a pooler in transaction mode keeps no session settings. */
const TRANSACTION_SETTINGS = `SELECT ${COMMIT_DURABLY}, set_config('lock_timeout', '5s', true),
  set_config('idle_in_transaction_session_timeout', '10s', true)`;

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
    const driver = { types, pipeline: true, keepAlive: true, idleTimeoutMillis: 300_000 };
    const source = new DataSource({
      type: 'postgres',
      url: config.databaseUrl,
      applicationName: 'payonce',
      poolSize: config.poolSize,
      connectTimeoutMS: CONNECT_TIMEOUT_MS,
      namingStrategy: new SnakeCaseColumns(),
      invalidWhereValuesBehavior: { null: 'throw', undefined: 'throw' },
      installExtensions: false,
      extra: { ...driver, ...(patient ? {} : limits) },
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
    return this.pipeline().query(sql, values);
  }

  pipeline(): Pipeline {
    return new Pipeline(this.pool);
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
