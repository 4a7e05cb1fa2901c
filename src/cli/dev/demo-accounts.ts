import type { INestApplication } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { migrate } from '../../app/migrate.js';
import { ConnectionEditor } from '../../connections/connection-editor.js';
import { Connection } from '../../connections/connection.entity.js';
import { addApiKey, createMerchant, createOperator } from '../../merchants/accounts.js';
import { ApiKey } from '../../merchants/api-key.entity.js';
import { Merchant } from '../../merchants/merchant.entity.js';
import { Operator } from '../../merchants/operator.entity.js';
import { Database } from '../../platform/database/database.js';
import { Secrets, sha256 } from '../../platform/secrets.js';
import { StartupError } from '../../platform/startup-error.js';
import type { Credentials } from './credentials.js';

/** Short, so that a lost request is proved lost while someone is still watching. */
const SANDBOX_TIMEOUT_MS = 5_000;
const DEMO_LIMITS = Object.fromEntries(
  ['USD', 'EUR', 'GBP', 'JPY', 'KRW'].map((currency) => [currency, { daily_total: '1000000000' }]),
);

/** Demo keys and a sandbox must never end up beside real payments. */
export async function claimForDev(database: Database): Promise<void> {
  const tables = await database.query<{ name: string }>(
    `SELECT tablename AS name FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  if (tables.length === 0) await database.query('CREATE TABLE made_by_dev ()');
  else if (!tables.some(({ name }) => name === 'made_by_dev')) {
    throw new StartupError(
      'The database in DATABASE_URL is not empty, and dev did not set it up. Use an empty one, or payonce serve.',
    );
  }
  await migrate(database);
}

/** Makes what is missing of the demo merchant, its operator and its sandbox. Gives the notice route. */
export function seedDemo(
  app: INestApplication,
  credentials: Credentials,
  sandboxUrl: string,
): Promise<string> {
  return app.get(Database).transaction(async (manager) => {
    const first = { where: {}, order: { id: 'ASC' } } as const;
    const { merchant_key, operator_key } = credentials;
    const merchant =
      (await manager.findOne(Merchant, first)) ??
      (await createMerchant(manager, 'Demo shop', merchant_key));
    const operator =
      (await manager.findOne(Operator, first)) ??
      (await createOperator(manager, { name: 'dev', role: 'admin' }, operator_key));
    await ensureKey(manager, merchant.id, merchant_key);
    await ensureKey(manager, operator.id, operator_key);

    const editor = app.get(ConnectionEditor);
    const settings = {
      url: sandboxUrl,
      token: credentials.sandbox_token,
      timeout_ms: SANDBOX_TIMEOUT_MS,
      livemode: false,
    };
    const named = { merchantId: merchant.id, name: 'sandbox' };
    const { id } =
      (await manager.findOneBy(Connection, named)) ??
      (await editor.create(manager, merchant.id, {
        name: 'sandbox',
        rail: 'http',
        settings,
        limits: DEMO_LIMITS,
      }));
    // The API never lets a provider's address change. Here the book is the same, whatever the port.
    await manager.update(
      Connection,
      { id },
      { sealedSettings: app.get(Secrets).seal(JSON.stringify(settings), id) },
    );
    const { notice_url } = await editor.update(manager, id, {});
    return notice_url.slice(notice_url.indexOf('/notices/'));
  });
}

async function ensureKey(manager: EntityManager, ownerId: string, key: string): Promise<void> {
  if (!(await manager.existsBy(ApiKey, { hash: sha256(key) })))
    await addApiKey(manager, ownerId, key);
}
