import { Problem } from '../platform/http/problem.js';

export const MAX_KEY_LENGTH = 300;

/** A structured-field string (RFC 8941), which is how the IETF draft writes the key. */
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;
const PRINTABLE_ASCII = /^[\x20-\x7e]+$/;

/** Reads an `Idempotency-Key` header. The bare and the quoted spelling are the same key. */
export function parseKey(header: string): string {
  const key = header.startsWith('"') ? QUOTED.exec(header)?.[1]?.replace(/\\(.)/g, '$1') : header;
  if (key === undefined || key.length > MAX_KEY_LENGTH || !PRINTABLE_ASCII.test(key)) {
    throw invalidKey(
      `must be 1 to ${MAX_KEY_LENGTH} printable ASCII characters, bare or in quotes`,
    );
  }
  return key;
}

export function invalidKey(fault: string): Problem {
  return new Problem(400, 'idempotency_key_invalid', `Idempotency-Key ${fault}.`);
}
