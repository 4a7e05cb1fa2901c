export type Send = (url: string, init: RequestInit) => Promise<Response>;

/** What one try shows. `story` ends a sentence that begins "The last try". */
export type Try =
  /** The request was carried out, or its key is spent and it never can be. */
  | { kind: 'definite'; response: Response; story: string; cause?: undefined }
  /** This try had no effect, and another would fare no better. */
  | { kind: 'refused'; response: Response; story: string; cause?: undefined }
  /** This try had no effect, and a later one may pass. */
  | { kind: 'throttled'; response: Response; story: string; cause?: undefined }
  /** It may have had its effect, or may still have it. */
  | { kind: 'unclear'; response?: Response; story: string; cause?: unknown };

/** Sends once and reads the whole answer, since half an answer is none. It never throws. */
export async function tryOnce(
  send: Send,
  url: string,
  init: RequestInit & { headers: Record<string, string> },
  timeoutMs: number,
): Promise<Try> {
  // A signal that outlived the try would later break the body under the caller.
  const control = new AbortController();
  const abort = () => {
    control.abort(init.signal?.reason ?? new Error('it timed out'));
  };
  const timer = setTimeout(abort, timeoutMs);
  init.signal?.addEventListener('abort', abort);
  try {
    const response = await send(url, { ...init, signal: control.signal });
    return judge(response, await response.clone().text(), init.headers.accept);
  } catch (cause) {
    return { kind: 'unclear', story: `got no answer: ${describe(cause)}.`, cause };
  } finally {
    clearTimeout(timer);
    init.signal?.removeEventListener('abort', abort);
  }
}

function judge(response: Response, text: string, accept: string | undefined): Try {
  const { status, headers } = response;
  if (status < 400) {
    // A network's sign-in page also says 200.
    const mustBeJson = response.ok && status !== 204 && accept === 'application/json';
    return mustBeJson && parseJson(text) === undefined
      ? { kind: 'unclear', response, story: `was answered ${status}, but not in JSON.` }
      : { kind: 'definite', response, story: `was answered ${status}.` };
  }

  const { code, detail, retryable } = (parseJson(text) ?? {}) as Record<string, unknown>;
  const story = `was answered ${status}${typeof detail === 'string' ? `: ${detail}` : '.'}`;
  if (code === 'idempotency_key_reused') return { kind: 'definite', response, story };
  if (status === 429) return { kind: 'throttled', response, story };
  const isInProgress = status === 409 && (retryable === true || headers.has('retry-after'));
  const isUnclear = status >= 500 || status === 408 || isInProgress;
  return { kind: isUnclear ? 'unclear' : 'refused', response, story };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Node says "fetch failed", and puts what happened in the cause. */
function describe(error: unknown): string {
  type Fault = { message?: string; cause?: { code?: string; message?: string } } | undefined;
  const { message, cause } = (error as Fault) ?? {};
  return (cause?.code ?? cause?.message ?? message ?? String(error)).replace(/\.$/, '');
}
