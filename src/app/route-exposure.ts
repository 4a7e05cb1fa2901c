import type { RequestHandler } from 'express';
import type { Config } from '../platform/config.js';
import { Problem } from '../platform/http/problem.js';

// Express matches paths in any letter case, so these must too.
const HEALTH = /^\/health\//i;
const METRICS = /^\/metrics\/?$/i;
const OPERATORS = /^\/(admin|console|metrics)(\/|$)/i;

/** Hides the routes that a process's roles, or the port that a request came to, do not serve. */
export function routeExposure({ roles, adminPort }: Config): RequestHandler[] {
  const servesApi = roles.includes('api');
  if (servesApi && adminPort === undefined) return [];
  return [
    ({ path, socket }, _response, next) => {
      const isOnItsPort =
        adminPort === undefined || OPERATORS.test(path) === (socket.localPort === adminPort);
      const isServed = HEALTH.test(path) || (isOnItsPort && (servesApi || METRICS.test(path)));
      next(isServed ? undefined : Problem.notFound('route'));
    },
  ];
}
