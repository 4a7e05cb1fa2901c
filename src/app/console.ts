import { fileURLToPath } from 'node:url';
import type { INestApplication } from '@nestjs/common';
import express from 'express';
import { Problem } from '../platform/http/problem.js';

const FILES = fileURLToPath(new URL('../../console/', import.meta.url));

/** The page holds an operator's key, so it may run, load and call nothing but what is served here. */
const HEADERS = {
  'Content-Security-Policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/** Serves the built console. Every path that is not a file is one of its views, and gets the page. */
export function serveConsole(app: INestApplication): void {
  const router = express.Router();
  router.use((_request, response, next) => {
    response.set(HEADERS);
    next();
  });
  // Their names carry a hash of their content.
  router.use('/assets', express.static(`${FILES}assets`, { immutable: true, maxAge: '1y' }));
  router.get(/^(?!\/assets\/)/, (_request, response, next) => {
    const options = { root: FILES, headers: { 'Cache-Control': 'no-store' } };
    response.sendFile('index.html', options, (error?: Error) => {
      if (error && !response.headersSent) next(Problem.notFound('console in this build'));
    });
  });
  app.use('/console', router);
}
