import { ApiError } from './errors.js';
import {
  idempotentFetch,
  type FetchOptions,
  type IdempotentFetch,
} from './fetch/idempotent-fetch.js';
import { newKey } from './fetch/key-stores.js';
import { retryPolicy, type RetryPolicy } from './fetch/retry-policy.js';
import { List } from './list.js';
import type { Page, PageQuery } from './types/common.js';

export const MAX_WAIT_SECONDS = 30;

export interface PayonceOptions extends FetchOptions {
  /** Where the server is, such as `http://127.0.0.1:3000`. */
  url: string;
  /** A merchant's key. */
  apiKey: string;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
  retry?: Partial<RetryPolicy> | undefined;
}

export interface Waiting {
  /** Holds the answer until it is final or has a `next_action`, for at most this long (30). */
  waitSeconds?: number;
}

export interface ChangeOptions extends CallOptions {
  /** Without one, a key is made for this call and its retries. */
  idempotencyKey?: string;
}

/** What makes a call happen once: a key that you keep, or a name whose key the store keeps. */
export type Once =
  { idempotencyKey: string; intent?: never } | { intent: string; idempotencyKey?: never };

interface Call extends ChangeOptions, Waiting {
  intent?: string;
  query?: object;
  body?: object;
  accept?: string;
}

/** Turns calls into requests, and refusals into errors. */
export class Transport {
  // Private at run time too, so that logging a client never prints its key.
  readonly #apiKey: string;
  private readonly url: string;
  private readonly fetch: IdempotentFetch;
  private readonly retry: RetryPolicy;

  constructor({ url, apiKey, ...options }: PayonceOptions) {
    if (typeof url !== 'string' || !/^https?:\/\/[^?#@]+$/i.test(url) || !URL.canParse(url)) {
      throw new TypeError("url must be the server's address, such as http://127.0.0.1:3000.");
    }
    if (typeof apiKey !== 'string' || !/^[\x21-\x7e]+$/.test(apiKey.trim())) {
      throw new TypeError("apiKey must be a merchant's API key.");
    }
    this.#apiKey = apiKey.trim();
    this.url = url.trim().replace(/\/$/, '');
    this.fetch = idempotentFetch(options);
    this.retry = retryPolicy(options.retry);
  }

  async json<Answer>(method: string, path: string, call: Call = {}): Promise<Answer> {
    return (await this.send(method, path, call)).json() as Promise<Answer>;
  }

  /** For a change that moves no money, and so may have a key that ends with the call. */
  change<Answer>(method: string, path: string, body: object, call: Call = {}): Promise<Answer> {
    const { idempotencyKey = newKey() } = call;
    return this.json(method, path, { ...call, body, idempotencyKey });
  }

  list<Item>(path: string, query: PageQuery = {}, options: CallOptions = {}): List<Item> {
    return new List((cursor = query.cursor) =>
      this.json<Page<Item>>('GET', path, { ...options, query: { ...query, cursor } }),
    );
  }

  async send(method: string, path: string, call: Call): Promise<Response> {
    const { query = {}, body, accept = 'application/json', waitSeconds } = call;
    const { intent, idempotencyKey, signal = null } = call;
    const waitMs = checkedWait(waitSeconds ?? 0) * 1000;
    const { timeoutMs, budgetMs, ...retry } = retryPolicy(this.retry, call.retry);

    const response = await this.fetch(this.url + path + queryString(query), {
      method,
      headers: {
        accept,
        authorization: `Bearer ${this.#apiKey}`,
        ...(body && { 'content-type': 'application/json' }),
        ...(waitSeconds !== undefined && { prefer: `wait=${waitSeconds}` }),
      },
      body: body ? JSON.stringify(body, onTheWire) : null,
      // A redirect turns POST /payments into GET /payments, whose list would pass for a success.
      redirect: 'manual',
      retry: { ...retry, timeoutMs: timeoutMs + waitMs, budgetMs: budgetMs + waitMs },
      intent,
      idempotencyKey,
      signal,
    });
    if (!response.ok) throw await ApiError.from(response);
    return response;
  }
}

/** A path with ids in it. An empty one, or `..`, would name another route. */
export function route(parts: TemplateStringsArray, ...ids: unknown[]): string {
  if (!ids.every((id) => typeof id === 'string' && /^\w+$/.test(id))) {
    throw new TypeError('An id must be a string that payonce gave, such as pay_0192….');
  }
  return String.raw(parts, ...ids);
}

function checkedWait(seconds: number): number {
  if (Number.isInteger(seconds) && seconds >= 0 && seconds <= MAX_WAIT_SECONDS) return seconds;
  throw new TypeError(`waitSeconds must be a whole number from 0 to ${MAX_WAIT_SECONDS}.`);
}

/** JSON has no bigint, and writes an invalid date as null, which would silently drop a deadline. */
function onTheWire(this: Record<string, unknown>, field: string, value: unknown): unknown {
  if (value === null && this[field] !== null) throw new TypeError(`${field} is not a valid value.`);
  return typeof value === 'bigint' ? value.toString() : value;
}

function queryString(query: object): string {
  const given = JSON.parse(JSON.stringify(query, onTheWire)) as Record<string, string | null>;
  const pairs = Object.entries(given).filter((pair): pair is [string, string] => pair[1] !== null);
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : '';
}
