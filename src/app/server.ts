import type { Server as HttpServer } from 'node:http';

import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

import { MARK_IF_RESTORED, markRestored } from '../payments/store/restore.js';
import type { Config } from '../platform/config.js';
import { Database } from '../platform/database/database.js';
import { HttpAdapter } from '../platform/http/adapter.js';
import { listen } from '../platform/http/listen.js';

import { requestLog } from '../platform/http/request-log.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Log } from '../platform/log.js';
import { Metrics } from '../platform/metrics.js';
import { Secrets } from '../platform/secrets.js';
import { AppModule } from './app.module.js';
import { serveConsole } from './console.js';
import { checkMigrated } from './migrate.js';
import { serveApiReference } from './reference/api-reference.js';
import { routeExposure } from './route-exposure.js';
import { schema } from './schema.js';
import { checkSecretKeys } from './secret-keys.js';
import { tuneHeap } from './tune-heap.js';

const RESTORE_CHECK_MS = 1_000;

export interface Server {
  url: string;
  /** Where `/admin` and the console are: the same, unless they have a port of their own. */
  adminUrl: string;
  /** Finishes the requests and jobs in hand, and takes no more. */
  stop(): Promise<void>;
}

/** `beforeServing` runs once the checks have passed, and before any request or job. */
export async function startServer(
  config: Config,
  beforeServing?: (app: INestApplication) => Promise<void>,
): Promise<Server> {
  tuneHeap();
  const secrets = new Secrets(config);
  const database = await Database.connect(config, schema);
  await checkMigrated(database);
  await checkSecretKeys(database, secrets);

  const adapter = new HttpAdapter();
  const app = await NestFactory.create<INestApplication<HttpServer>>(
    AppModule.register(config, database),
    adapter,
    {
      bodyParser: false,
      abortOnError: false,
      logger: false,
    },
  );
  const log = app.get(Log);
  await watchForRestores(app);
  app.use(requestLog(log, app.get(Metrics)), ...routeExposure(config));
  serveApiReference(app);
  serveConsole(app);
  await beforeServing?.(app);

  await app.init();
  const close = async () => {
    await app.close();
    await database.close();
  };
  // Jobs have begun by now, and must be finished even if a port turns out to be taken.
  const open = (server: HttpServer, port: number, setting: string) =>
    listen(server, config.host, port, setting).catch(async (error: unknown) => {
      await close();
      throw error;
    });
  const url = await open(app.getHttpServer(), config.port, 'PORT');
  const adminUrl =
    config.adminPort === undefined
      ? undefined
      : await open(adapter.addServer(), config.adminPort, 'PAYONCE_ADMIN_PORT');
  config.publicUrl ??= url;
  log.info('listening', { url, admin_url: adminUrl, roles: config.roles.join() });
  return {
    url,
    adminUrl: adminUrl ?? url,
    async stop() {
      log.info('stopping');
      await close();
    },
  };
}

/**
 * A failover breaks every connection, so checking each new one covers a running process. A pooler
 * hides that break, and there only the timer can notice.
 */
async function watchForRestores(app: INestApplication): Promise<void> {
  const database = app.get(Database);
  const check = async () => {
    const operations = await markRestored(database, MARK_IF_RESTORED);
    if (operations > 0)
      app.get(Log).warn('the database was restored', { open_operations: operations });
  };
  database.guardNewConnections(MARK_IF_RESTORED);
  await check();
  app.get(Lifecycle).repeat('restore check', RESTORE_CHECK_MS, check);
}
