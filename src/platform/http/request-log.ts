import type { RequestHandler } from 'express';
import { Histogram } from 'prom-client';
import { newId } from '../ids.js';
import type { Log } from '../log.js';
import type { Metrics } from '../metrics.js';

/** Gives each request its id, then logs and times it. The URL can hold a secret, so is left out. */
export function requestLog(log: Log, metrics: Metrics): RequestHandler {
  const durations = new Histogram({
    name: 'payonce_http_request_seconds',
    help: 'Time from starting on a request to its answer.',
    labelNames: ['method', 'route', 'status', 'waited'],
    registers: [metrics],
  });
  return (request, response, next) => {
    const startedAt = performance.now();
    request.id = newId('req');
    response.setHeader('Request-Id', request.id);
    response.on('finish', () => {
      const ms = performance.now() - startedAt;
      const { method } = request;
      const route = (request.route as { path: string } | undefined)?.path ?? 'none';
      const status = response.statusCode;
      const waited = request.headers.prefer === undefined ? 'false' : 'true';
      durations.observe({ method, route, status, waited }, ms / 1000);
      log.info('request', {
        request_id: request.id,
        caller_id: request.caller?.id,
        method,
        route,
        status,
        location: response.getHeader('Location') as string | undefined,
        ms: Math.round(ms * 10) / 10,
      });
    });
    next();
  };
}
