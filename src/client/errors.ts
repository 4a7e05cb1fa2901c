import { parseJson } from './fetch/one-try.js';
import { OutcomeUnknownError } from './fetch/outcome-unknown.js';
import type { Operation, Status } from './types/payments.js';

/** An error's body (RFC 9457). Some codes add members, such as `limit` or `refundable_amount`. */
export interface Problem {
  code: string;
  detail: string;
  errors?: { field: string; detail: string }[];
  resource_id?: string;
  resource_status?: Status;
  [member: string]: unknown;
}

/** This request was refused. An earlier one under the same key may have been accepted, or may yet be. */
export class ApiError extends Error {
  override name = 'ApiError';
  readonly status: number;
  readonly code: string;
  readonly requestId: string | undefined;

  constructor(
    response: Response,
    readonly problem: Problem,
  ) {
    super(problem.detail);
    this.status = response.status;
    this.code = problem.code;
    this.requestId = response.headers.get('request-id') ?? undefined;
  }

  /** The refusal that an answer holds, in the class of its kind. */
  static async from(response: Response): Promise<ApiError> {
    const problem = parseJson(await response.text()) as Partial<Problem> | null | undefined;
    if (typeof problem?.code !== 'string' || typeof problem.detail !== 'string') {
      const detail = `Something other than payonce answered ${response.status}. Check the url, and any proxy on the way.`;
      return new ApiError(response, { code: 'unexpected_answer', detail });
    }
    const Kind = BY_CODE.get(problem.code) ?? BY_STATUS.get(response.status) ?? ApiError;
    return new Kind(response, problem as Problem);
  }
}

export class InvalidRequestError extends ApiError {
  override name = 'InvalidRequestError';

  get errors(): { field: string; detail: string }[] {
    return this.problem.errors ?? [];
  }
}

/** The API key was not taken, so the idempotency key was never looked at. */
export class AuthenticationError extends ApiError {
  override name = 'AuthenticationError';
}

export class NotFoundError extends ApiError {
  override name = 'NotFoundError';
}

/** The object's state does not allow it. `code` says how. */
export class ConflictError extends ApiError {
  override name = 'ConflictError';
}

export class LimitExceededError extends ApiError {
  override name = 'LimitExceededError';
}

/** This intent already has a payment or refund. Read that one, and make no other. */
export abstract class DuplicateError extends ApiError {
  get resourceId(): string {
    return this.problem.resource_id ?? '';
  }
}

/** The key was first used with other fields. */
export class KeyReusedError extends DuplicateError {
  override name = 'KeyReusedError';
}

/** The reference is held by a payment or refund that was made under another key. */
export class DuplicateReferenceError extends DuplicateError {
  override name = 'DuplicateReferenceError';
}

const BY_CODE = new Map<string, typeof ApiError>([
  ['idempotency_key_reused', KeyReusedError],
  ['duplicate_reference', DuplicateReferenceError],
  ['limit_exceeded', LimitExceededError],
]);

const BY_STATUS = new Map<number, typeof ApiError>([
  [400, InvalidRequestError],
  [401, AuthenticationError],
  [404, NotFoundError],
  [409, ConflictError],
  [413, InvalidRequestError],
]);

/** A wait ran out. The payment or refund goes on, and may still complete. */
export class StillPendingError extends OutcomeUnknownError {
  override name = 'StillPendingError';

  constructor(readonly latest: Operation) {
    super(`${latest.id} was still ${latest.status} when the wait ran out.`);
  }
}

/** A webhook was not signed with the endpoint's secret, was changed, or is too old. */
export class WebhookSignatureError extends Error {
  override name = 'WebhookSignatureError';
}
