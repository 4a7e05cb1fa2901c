import stringify from 'fast-json-stable-stringify';
import { isObject } from '../platform/http/json-body.js';
import { sha256 } from '../platform/secrets.js';

/**
 * What tells a retry from another request under the same key. Fingerprints are stored for ever, so
 * a change here would turn the retries of earlier requests into refusals.
 */
export function fingerprint(params: object, normalisedBody: object): Buffer {
  return sha256(stringify({ params, body: withoutNulls(normalisedBody) }));
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (value instanceof Date) return value.toISOString();
  if (!isObject(value)) return value;
  // With no prototype, a member named `__proto__` is a member like any other.
  const kept = Object.create(null) as Record<string, unknown>;
  for (const name of Object.keys(value)) {
    if (value[name] !== null) kept[name] = withoutNulls(value[name]);
  }
  return kept;
}
