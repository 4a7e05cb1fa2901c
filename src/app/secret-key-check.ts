import type { Database } from '../platform/database/database.js';
import type { Secrets } from '../platform/secrets.js';
import { StartupError } from '../platform/startup-error.js';

/** The first start leaves a sealed value behind, which every later start must be able to open. */
export async function checkSecretKey(database: Database, secrets: Secrets): Promise<void> {
  const [row] = await database.query<{ sealed: string }>(
    `UPDATE installation SET secret_key_check = coalesce(secret_key_check, $1)
     RETURNING secret_key_check AS sealed`,
    [secrets.seal('payonce', 'installation')],
  );
  if (!row || !secrets.canOpen(row.sealed)) {
    throw new StartupError(
      "PAYONCE_SECRET_KEY is not the key that this database's secrets are encrypted with.",
    );
  }
}
