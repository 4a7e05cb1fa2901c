import type { Server as HttpServer } from 'node:http';
import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { RequestHandler } from 'express';
import { MARK_IF_RESTORED, markRestored } from '../payments/store/restore.js';
import type { Config } from '../platform/config.js';
import { Database } from '../platform/database/database.js';
import { HttpAdapter } from '../platform/http/adapter.js';
import { listen } from '../platform/http/listen.js';
import { Problem } from '../platform/http/problem.js';
import { requestLog } from '../platform/http/request-log.js';
import { Log } from '../platform/log.js';
import { Metrics } from '../platform/metrics.js';
import { Secrets } from '../platform/secrets.js';
import { serveApiReference } from './api-reference.js';
import { AppModule } from './app.module.js';
import { serveConsole } from './console.js';
import { checkMigrated } from './migrate.js';
import { schema } from './schema.js';
import { checkSecretKey } from './secret-key-check.js';

export interface Server {
  url: string;
  /** Finishes the requests and jobs in hand, and takes no more. */
  stop(): Promise<void>;
}

/** `beforeServing` runs once the checks have passed, and before any request or job. */
export async function startServer(
  config: Config,
  beforeServing?: (app: INestApplication) => Promise<void>,
): Promise<Server> {
  const secrets = new Secrets(config);
  const database = await Database.connect(config, schema);
  await checkMigrated(database);
  await checkSecretKey(database, secrets);

  const app = await NestFactory.create<INestApplication<HttpServer>>(
    AppModule.register(config, database),
    new HttpAdapter(),
    {
      bodyParser: false,
      abortOnError: false,
      logger: false,
    },
  );
  const log = app.get(Log);
  await watchForRestores(database, log);
  app.use(requestLog(log, app.get(Metrics)));
  if (!config.roles.includes('api')) app.use(healthOnly);
  serveApiReference(app);
  serveConsole(app);
  await beforeServing?.(app);

  await app.init();
  const url = await listen(app.getHttpServer(), config.host, config.port);
  config.publicUrl ??= url;
  log.info('listening', { url, roles: config.roles.join() });
  return {
    url,
    async stop() {
      log.info('stopping');
      await app.close();
      await database.close();
    },
  };
}

/** A failover breaks every connection, so checking each new one also covers a running process. */
async function watchForRestores(database: Database, log: Log): Promise<void> {
  database.guardNewConnections(MARK_IF_RESTORED);
  const operations = await markRestored(database, MARK_IF_RESTORED);
  if (operations > 0)
    log.warn('the database was restored; open operations will be looked up', { operations });
}

const healthOnly: RequestHandler = (request, _response, next) => {
  const allowed = request.path.startsWith('/health/') || request.path === '/metrics';
  next(allowed ? undefined : Problem.notFound('route in a process without the api role'));
};
