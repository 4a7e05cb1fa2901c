import { createRequire } from 'node:module';

export const VERSION = (
  createRequire(import.meta.url)('payonce/package.json') as { version: string }
).version;
