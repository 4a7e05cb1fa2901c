import { isUtf8 } from 'node:buffer';
import express, { type Request, type Response } from 'express';
import { Problem } from './problem.js';

const MAX_BODY_BYTES = 64 * 1024;
const MAX_DEPTH = 16;

/** Reads a request's bytes, up to a limit. A request with no body gives an empty buffer. */
export function bodyReader(limitBytes = MAX_BODY_BYTES): (request: Request) => Promise<Buffer> {
  const read = express.raw({ type: () => true, limit: limitBytes });
  return (request) =>
    new Promise((resolve, reject) => {
      read(request, request.res as Response, (error?: { status?: number; message?: string }) => {
        // The parser passes over the body of a caller who has hung up, which must not count as empty.
        if (!error && request.body === undefined && announcesBody(request)) {
          reject(invalidBody('could not be read: the connection was closed.'));
        } else if (!error) {
          resolve((request.body as Buffer | undefined) ?? Buffer.alloc(0));
        } else if (error.status === 413) {
          reject(new Problem(413, 'body_too_large', `The body is over ${limitBytes} bytes.`));
        } else {
          reject(invalidBody(`could not be read: ${error.message}.`));
        }
      });
    });
}

function announcesBody({ headers }: Request): boolean {
  return Number(headers['content-length']) > 0 || 'transfer-encoding' in headers;
}

export const readBody = bodyReader();

/** Reads a JSON object. No body at all is the empty object. */
export async function readJsonBody(request: Request): Promise<object> {
  const bytes = await readBody(request);
  if (bytes.length === 0) return {};
  if (!/^application\/([\w.-]+\+)?json\b/i.test(request.headers['content-type'] ?? '')) {
    throw new Problem(415, 'unsupported_media_type', 'Send Content-Type: application/json.');
  }
  if (!isUtf8(bytes)) throw invalidBody('is not UTF-8.');
  const body = parseJson(bytes.toString());
  if (!isObject(body)) throw invalidBody('must be a JSON object.');
  checkStorable(body, []);
  return body;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** PostgreSQL can store neither U+0000 nor half of a surrogate pair. */
export function isStorableText(text: string): boolean {
  return !text.includes('\0') && text.isWellFormed();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /position \d+/.exec((error as Error).message);
    throw invalidBody(position ? `is not valid JSON, at ${position[0]}.` : 'is not valid JSON.');
  }
}

/** Refuses what could not be stored, or passed on, exactly as it was sent. */
function checkStorable(value: unknown, path: string[]): void {
  const refuse = (detail: string) => Problem.invalid({ field: path.join('.'), detail });
  if (typeof value === 'string' && !isStorableText(value)) {
    throw refuse('holds U+0000 or half of a surrogate pair.');
  }
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw refuse('is too large for a JSON number. Send it as a string of digits.');
  }
  if (typeof value !== 'object' || value === null) return;
  if (path.length >= MAX_DEPTH) throw invalidBody(`is nested more than ${MAX_DEPTH} deep.`);
  for (const [name, member] of Object.entries(value)) {
    if (!isStorableText(name)) throw invalidBody('has a field name that is not valid text.');
    path.push(name);
    checkStorable(member, path);
    path.pop();
  }
}

function invalidBody(detail: string): Problem {
  return Problem.invalid({ field: 'body', detail });
}
