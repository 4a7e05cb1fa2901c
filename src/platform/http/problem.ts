import type { ProblemCode } from './problem-codes.js';

export interface FieldError {
  field: string;
  detail: string;
}

interface Particulars {
  /** Whether the same request, under the same idempotency key, can succeed later. */
  retryable?: boolean;
  /** Further members of the answer. */
  members?: Record<string, unknown>;
}

/** A refusal that the caller can act on. It is sent as `application/problem+json` (RFC 9457). */
export class Problem extends Error {
  readonly retryable: boolean;
  readonly members: Record<string, unknown>;

  constructor(
    readonly status: number,
    readonly code: ProblemCode,
    detail: string,
    { retryable = false, members = {} }: Particulars = {},
  ) {
    super(detail);
    this.retryable = retryable;
    this.members = members;
  }

  static invalid(...errors: FieldError[]): Problem {
    const detail = errors.map(({ field, detail }) => `${field} ${detail}`).join(' ');
    return new Problem(400, 'invalid_request', detail, { members: { errors } });
  }

  static notFound(what: string): Problem {
    return new Problem(404, 'not_found', `There is no such ${what}.`);
  }

  static conflict(code: ProblemCode, detail: string, members?: Record<string, unknown>): Problem {
    return new Problem(409, code, detail, { members });
  }

  static unavailable(code: ProblemCode, cause: string): Problem {
    return new Problem(503, code, `${cause} Try again, with the same idempotency key.`, {
      retryable: true,
    });
  }
}

/** The value, or a 404 that names what was missing. */
export function found<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw Problem.notFound(what);
  return value;
}
