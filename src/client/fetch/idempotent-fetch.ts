import { newKey, type KeyStore } from './key-stores.js';
import { tryOnce, type Send, type Try } from './one-try.js';
import { OutcomeUnknownError } from './outcome-unknown.js';
import { pause, pauseAfter, retryPolicy, type RetryPolicy } from './retry-policy.js';

/** HTTP drops a space at either end, and a leading quote starts the quoted spelling of another key. */
const KEY = /^(?![ "])[\x20-\x7e]{0,299}[\x21-\x7e]$/;
const READS = ['GET', 'HEAD'];

export interface FetchOptions {
  /** Where the key of each `intent` is kept. */
  keys?: KeyStore;
  retry?: Partial<RetryPolicy>;
  /** In place of the global `fetch`. */
  fetch?: Send;
}

export interface IdempotentInit extends RequestInit {
  /** Your name for what is to happen once. Its key is made on first use, and kept in the store. */
  intent?: string | undefined;
  /** A key that you keep yourself. */
  idempotencyKey?: string | undefined;
  retry?: Partial<RetryPolicy> | undefined;
}

export type KeyedResponse = Response & { idempotencyKey: string };

export interface IdempotentFetch {
  (
    url: string | URL,
    init: IdempotentInit & ({ intent: string } | { idempotencyKey: string }),
  ): Promise<KeyedResponse>;
  (url: string | URL, init?: IdempotentInit): Promise<Response>;
}

/**
 * A `fetch` that repeats a request under one key until the answer is definite, and otherwise throws
 * `OutcomeUnknownError`. It never forgets a key, not even after a success: the caller may die before
 * it has recorded that, and a second click or another tab may be yet to send.
 */
export function idempotentFetch(options: FetchOptions = {}): IdempotentFetch {
  const defaults = retryPolicy(options.retry);
  const send: Send = options.fetch ?? ((url, init) => fetch(url, init));

  return (async (url: string | URL, call: IdempotentInit = {}) => {
    const { intent, idempotencyKey, retry, ...init } = call;
    // Its method and body would be left behind.
    if (url instanceof Request) throw new TypeError('Pass a URL and its options, not a Request.');
    const policy = retryPolicy(defaults, retry);
    // Made first, so that a bad URL or header is thrown as such and not retried as a lost answer.
    const request = new Request(url, { ...init, signal: null });
    const key = await keyFor(request, call, options.keys);
    const headers = Object.fromEntries(request.headers);
    if (key !== undefined) headers['idempotency-key'] = key;
    // Read once, so that every try sends the same bytes.
    const body = (init.body ?? null) === null ? null : await request.arrayBuffer();

    const response = await persist(
      (timeoutMs) => tryOnce(send, request.url, { ...init, headers, body }, timeoutMs),
      { policy, key, signal: init.signal },
    );
    return Object.assign(response, { idempotencyKey: key });
  }) as IdempotentFetch;
}

async function keyFor(
  { method, headers }: Request,
  { intent, idempotencyKey = headers.get('idempotency-key') ?? undefined }: IdempotentInit,
  keys: KeyStore | undefined,
): Promise<string | undefined> {
  if (intent === undefined) {
    if (idempotencyKey !== undefined) return checked(idempotencyKey, 'idempotencyKey');
    if (READS.includes(method)) return undefined;
    // A key made up here would be lost with the call, and the next call would pay again.
    throw new TypeError(`This ${method} needs an intent or an idempotencyKey.`);
  }
  if (idempotencyKey !== undefined) {
    throw new TypeError('Give an intent or an idempotencyKey, not both.');
  }
  if (typeof intent !== 'string' || intent === '') {
    throw new TypeError('intent must be a string that is not empty.');
  }
  if (!keys) throw new TypeError('An intent needs a key store. Pass one as the option keys.');
  return checked(await keys.claim(intent, newKey()), "The key that the store's claim returns");
}

function checked(key: unknown, name: string): string {
  if (typeof key === 'string' && KEY.test(key)) return key;
  throw new TypeError(
    `${name} must be 1 to 300 printable ASCII characters, with no quote first and no space at either end.`,
  );
}

interface Errand {
  policy: RetryPolicy;
  key: string | undefined;
  signal: AbortSignal | null | undefined;
}

async function persist(
  attempt: (timeoutMs: number) => Promise<Try>,
  { policy, key, signal }: Errand,
): Promise<Response> {
  signal?.throwIfAborted();
  const giveUpAt = performance.now() + policy.budgetMs;
  let mayTakeEffect = false;
  let response: Response | undefined;
  const unknown = (reason: string, cause: unknown) =>
    new OutcomeUnknownError(reason, { idempotencyKey: key, response, cause });

  for (let tries = 1; ; tries += 1) {
    const leftMs = Math.max(1, giveUpAt - performance.now());
    const last = await attempt(Math.min(policy.timeoutMs, leftMs));
    response = last.response ?? response;
    if (last.kind === 'definite') return last.response;
    if (last.kind === 'refused') {
      if (!mayTakeEffect) return last.response;
      // A refusal leaves the key free, so it does not stop a try that is still on its way.
      throw unknown(`An earlier try may yet take effect. The last ${last.story}`, undefined);
    }
    mayTakeEffect ||= last.kind === 'unclear' && key !== undefined;

    const pauseMs = pauseAfter(tries, last.response, policy, Math.random());
    const isSpent = tries >= policy.maxTries || performance.now() + pauseMs >= giveUpAt;
    if (!isSpent) await pause(pauseMs, signal);
    if (signal?.aborted) {
      throw mayTakeEffect ? unknown('The call was aborted.', signal.reason) : signal.reason;
    }
    if (isSpent) throw unknown(`Try ${tries}, the last, ${last.story}`, last.cause);
  }
}
