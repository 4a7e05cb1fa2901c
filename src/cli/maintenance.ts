import { checkMigrated, migrate } from '../app/migrate.js';
import { schema } from '../app/schema.js';
import { rotateSecrets } from '../app/secret-keys.js';
import { createOperator } from '../merchants/accounts.js';
import { markAsRestored } from '../payments/store/restore.js';
import { Config } from '../platform/config.js';
import { Database } from '../platform/database/database.js';
import type { OperatorRole } from '../platform/http/caller.js';
import { Secrets } from '../platform/secrets.js';
import { StartupError } from '../platform/startup-error.js';
import { report, type Output } from './output.js';

export async function withDatabase<Result>(
  work: (database: Database) => Promise<Result>,
  config = new Config(process.env),
): Promise<Result> {
  const database = await Database.connect(config, schema, { patient: true });
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}

export function withMigratedDatabase<Result>(
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  return withDatabase(async (database) => {
    await checkMigrated(database);
    return work(database);
  });
}

export async function runMigrations(output: Output): Promise<void> {
  const applied = await withDatabase(migrate);
  report(
    output,
    { applied },
    applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.',
  );
}

export async function addOperator(name: string, options: Output & { role: string }): Promise<void> {
  if (name.trim() === '' || name.length > 255)
    throw new StartupError('The name must be 1 to 255 characters.');
  const { id, role, api_key } = await withMigratedDatabase((database) =>
    database.transaction((manager) =>
      createOperator(manager, { name, role: options.role as OperatorRole }),
    ),
  );
  report(
    options,
    { id, name, role, api_key },
    `id       ${id}\nname     ${name}\nrole     ${role}\napi_key  ${api_key}\n\nThe key is not shown again.`,
  );
}

export async function rotate(output: Output): Promise<void> {
  const secrets = new Secrets(new Config(process.env));
  const count = await withMigratedDatabase((database) => rotateSecrets(database, secrets));
  report(
    output,
    { secrets: count },
    `${count} secret(s) encrypted again. Earlier keys can now be removed.`,
  );
}

export async function restored(output: Output): Promise<void> {
  const count = await withMigratedDatabase(markAsRestored);
  report(
    output,
    { open_operations: count },
    `${count} open operation(s) now count as possibly sent, and will be looked up first.`,
  );
}
