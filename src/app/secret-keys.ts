import type { Database } from '../platform/database/database.js';
import type { Secrets } from '../platform/secrets.js';
import { StartupError } from '../platform/startup-error.js';

const ROWS_A_BATCH = 500;

/** Where sealed values are: which rows, and the column with the id that each is bound to. */
interface SealedColumn {
  table: string;
  column: string;
  owner: string;
  condition: string;
}

/**
 * The database lists every key that may have sealed something in it. A process must have them all,
 * and adds its own current key to the list.
 */
export async function checkSecretKeys(database: Database, secrets: Secrets): Promise<void> {
  const accepted = await database.query(
    `UPDATE installation SET secret_key_ids = array_remove(secret_key_ids, $1) || $1::text
     WHERE secret_key_ids <@ $2 RETURNING true`,
    [secrets.currentKeyId, secrets.keyIds],
  );
  if (accepted.length === 0) {
    throw new StartupError(
      "PAYONCE_SECRET_KEY is not the key that this database's secrets are encrypted with. " +
        'An earlier key must stay in it, after a comma, until `payonce secrets rotate` has run.',
    );
  }
}

/** Seals every stored secret again under the current key, and says how many needed it. */
export async function rotateSecrets(database: Database, secrets: Secrets): Promise<number> {
  await checkSecretKeys(database, secrets);
  let count = 0;
  for (const place of await sealedColumns(database))
    count += await reseal(database, secrets, place);
  await database.query('UPDATE installation SET secret_key_ids = ARRAY[$1::text]', [
    secrets.currentKeyId,
  ]);
  return count;
}

/** A column named `sealed_…` is bound to its row's id. Asking the catalogue means that none is missed. */
async function sealedColumns(database: Database): Promise<SealedColumn[]> {
  const named = await database.query<SealedColumn>(
    `SELECT quote_ident(table_name) AS table, quote_ident(column_name) AS column, 'id' AS owner, 'true' AS condition
     FROM information_schema.columns
     WHERE table_schema = current_schema() AND starts_with(column_name, 'sealed_')`,
  );
  return [
    ...named,
    { table: 'idempotency_keys', column: 'response', owner: 'request_id', condition: 'sealed' },
  ];
}

/** A row that a running server changes meanwhile is left alone, and found again by the next pass. */
async function reseal(database: Database, secrets: Secrets, place: SealedColumn): Promise<number> {
  const { table, column, owner, condition } = place;
  for (let count = 0; ;) {
    const rows = await database.query<{ ctid: string; owner: string; sealed: string }>(
      `SELECT ctid::text, ${owner} AS owner, ${column} AS sealed FROM ${table}
       WHERE ${condition} AND split_part(${column}, '.', 2) <> $1 LIMIT ${ROWS_A_BATCH}`,
      [secrets.currentKeyId],
    );
    if (rows.length === 0) return count;
    const changed = await database.query(
      `UPDATE ${table} t SET ${column} = r.renewed
       FROM unnest($1::tid[], $2::text[], $3::text[]) r(place, was, renewed)
       WHERE t.ctid = r.place AND t.${column} = r.was RETURNING true`,
      [
        rows.map(({ ctid }) => ctid),
        rows.map(({ sealed }) => sealed),
        rows.map((row) => secrets.seal(secrets.open(row.sealed, row.owner), row.owner)),
      ],
    );
    count += changed.length;
  }
}
