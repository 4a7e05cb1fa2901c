import { MigrationExecutor } from 'typeorm';
import type { Database } from '../platform/database/database.js';
import { StartupError } from '../platform/startup-error.js';

const OLDEST_POSTGRESQL = 15;

/** Applies what is pending in one transaction, under a lock. Gives the names of what it applied. */
export async function migrate(database: Database): Promise<string[]> {
  await checkServer(database);
  return database.source.transaction(async (manager) => {
    await manager.query(`SELECT pg_advisory_xact_lock(hashtextextended('payonce migrate', 0))`);
    const executor = new MigrationExecutor(database.source, manager.queryRunner);
    const applied = await executor.executePendingMigrations();
    return applied.map(({ name }) => name);
  });
}

export async function checkMigrated(database: Database): Promise<void> {
  const pending = await new MigrationExecutor(database.source).getPendingMigrations();
  if (pending.length > 0) {
    throw new StartupError(
      `The database has ${pending.length} pending migration(s). Run: payonce migrate`,
    );
  }
}

async function checkServer(database: Database): Promise<void> {
  const [server] = await database.query<{ major: number; encoding: string }>(
    `SELECT current_setting('server_version_num')::int / 10000 AS major,
            current_setting('server_encoding') AS encoding`,
  );
  if (!server || server.major < OLDEST_POSTGRESQL) {
    throw new StartupError(
      `PostgreSQL ${OLDEST_POSTGRESQL} or later is needed, not ${server?.major}.`,
    );
  }
  if (server.encoding !== 'UTF8') {
    throw new StartupError(`The database's encoding must be UTF8, not ${server.encoding}.`);
  }
}
