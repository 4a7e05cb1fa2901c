import { Injectable } from '@nestjs/common';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { Config } from './config.js';

type Fields = Record<string, string | number | boolean | null | undefined>;

/** Lines gather for this long and are written together, which saves a system call a request. */
const FLUSH_MS = 50;

/** JSON lines on standard output. Fields are scalars, so no object is ever logged by accident. */
@Injectable()
export class Log {
  private readonly logger: Logger;

  constructor(config: Config) {
    const output = destination({ sync: true, minLength: 8192, periodicFlush: FLUSH_MS });
    process.once('exit', () => {
      output.flushSync();
    });
    this.logger = pino(
      {
        level: config.logLevel,
        timestamp: stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      output,
    );
  }

  info(message: string, fields: Fields = {}): void {
    this.logger.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.logger.warn(fields, message);
  }

  error(message: string, error: unknown, fields: Fields = {}): void {
    this.logger.error({ ...fields, error: describeError(error) }, message);
  }
}

/** An error's class, code and stack frames. Its message can quote a URL, a key or a row. */
export function describeError(error: unknown): { type: string; code?: string; stack?: string } {
  if (!(error instanceof Error)) return { type: typeof error };
  return {
    type: error.constructor.name,
    code: 'code' in error && typeof error.code === 'string' ? error.code : undefined,
    stack: error.stack?.match(/^ {4}at .*$/gm)?.join('\n'),
  };
}
