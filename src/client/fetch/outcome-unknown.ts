interface Particulars {
  idempotencyKey?: string | undefined;
  response?: Response | undefined;
  cause?: unknown;
}

/** It may or may not have happened. Nothing is lost by making the same call again. */
export class OutcomeUnknownError extends Error {
  override name = 'OutcomeUnknownError';
  /** The key to try again with. A read has none. */
  readonly idempotencyKey: string | undefined;
  /** The last answer, if any try got one. */
  readonly response: Response | undefined;
  readonly requestId: string | undefined;

  constructor(reason: string, { idempotencyKey, response, cause }: Particulars = {}) {
    const advice = idempotencyKey === undefined ? '' : ' Try again, with the same key or intent.';
    super(`The outcome is unknown. ${reason}${advice}`, { cause });
    this.idempotencyKey = idempotencyKey;
    this.response = response;
    this.requestId = response?.headers.get('request-id') ?? undefined;
  }
}
