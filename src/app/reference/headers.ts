import { MAX_KEY_LENGTH } from '../../idempotency/key.js';
import { id } from '../../platform/reference/shape.js';

const schema = { type: 'string' };

/** The headers of answers. */
export const HEADERS = {
  'Request-Id': {
    description: 'Names this request in the log and, if it changed something, in the timeline.',
    required: true,
    schema: id('req').schema,
  },
  Location: { description: 'The path of what was made.', required: true, schema },
  'Idempotent-Replayed': {
    description: 'Present when an earlier request with this key did the work.',
    schema: { ...schema, enum: ['true'] },
  },
  'Retry-After': { description: 'Seconds to wait. Every retryable error has it.', schema },
  'WWW-Authenticate': { required: true, schema: { ...schema, enum: ['Bearer'] } },
  'Content-Disposition': { description: "A CSV file's name.", schema },
};
export type HeaderName = keyof typeof HEADERS;

export function headers(names: HeaderName[]): object {
  return Object.fromEntries(names.map((name) => [name, { $ref: `#/components/headers/${name}` }]));
}

export function idempotencyKey(required: boolean): object {
  return {
    name: 'Idempotency-Key',
    in: 'header',
    required,
    description: `Names this intent: send the same key with every retry of it. 1 to ${MAX_KEY_LENGTH} printable ASCII characters, bare or in quotes.`,
    schema: { ...schema, minLength: 1 },
  };
}

export const PREFER = {
  name: 'Prefer',
  in: 'header',
  description:
    '`wait=N` answers with the current state as soon as it is final or has a `next_action`, or after N seconds (at most 30).',
  schema,
};
