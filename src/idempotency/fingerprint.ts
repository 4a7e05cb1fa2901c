import { hash } from 'node:crypto';
import stringify from 'fast-json-stable-stringify';

/**
 * What tells a retry from another request under the same key: a SHA-256, in hex. Fingerprints are
 * stored for ever, so a change here would turn the retries of earlier requests into refusals.
 */
export function fingerprint(params: object, normalisedBody: object): string {
  return hash('sha256', stringify({ body: withoutNulls(normalisedBody), params }));
}

/** Most bodies have no null, and are not copied. */
function withoutNulls(value: unknown): unknown {
  if (value === null || !holdsNull(value)) return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  const kept = Object.entries(value as object).filter(([, member]) => member !== null);
  return Object.fromEntries(kept.map(([name, member]) => [name, withoutNulls(member)]));
}

function holdsNull(value: unknown): boolean {
  return value === null || (typeof value === 'object' && Object.values(value).some(holdsNull));
}
