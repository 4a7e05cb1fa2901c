import { Injectable } from '@nestjs/common';
import { destination, pino, stdTimeFunctions, type Logger } from 'pino';
import { Config } from './config.js';

type Fields = Record<string, string | number | boolean | null | undefined>;

/** Lines gather for this long and are written together, which saves a system call a request. */
const FLUSH_MS = 50;
const LINES_A_WRITE = 32;

/** JSON lines on standard output. Fields are scalars, so no object is ever logged by accident. */
@Injectable()
export class Log {
  private readonly logger: Logger;

  constructor(config: Config) {
    // pino's own buffer measures all that it holds for each line that is added.
    const output = destination({ sync: true });
    const lines: string[] = [];
    const flush = () => {
      if (lines.length > 0) output.write(lines.splice(0).join(''));
    };
    const write = (line: string) => {
      if (lines.push(line) === LINES_A_WRITE) flush();
    };
    setInterval(flush, FLUSH_MS).unref();
    process.once('exit', flush);
    this.logger = pino(
      {
        level: config.logLevel,
        timestamp: stdTimeFunctions.isoTime,
        formatters: { level: (level) => ({ level }) },
      },
      { write },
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
