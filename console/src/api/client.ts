import type { Page } from './types';

const KEY_ITEM = 'payonce.key';
/** Past the server's own longest wait. */
const TIMEOUT_MS = 40_000;
const UPLOAD_TIMEOUT_MS = 600_000;

interface Problem {
  code?: string;
  detail?: string;
  request_id?: string;
}

/** A refusal by the API, or, with status 0, a request that got no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(problem.detail ?? `The server answered ${status}.`);
  }

  /** The request may have been carried out all the same. */
  get isUnclear(): boolean {
    return this.status === 0 || this.status >= 500 || this.problem.code === 'request_in_progress';
  }
}

/** The key lives as long as its tab, and is never in an address or a cookie. */
export const storedKey = {
  get: () => sessionStorage.getItem(KEY_ITEM),
  set(key: string): void {
    sessionStorage.setItem(KEY_ITEM, key);
  },
};

/** Loading the page again also drops everything that was read with the key. */
export function signOut(): void {
  sessionStorage.removeItem(KEY_ITEM);
  location.reload();
}

export interface Request {
  method?: string;
  body?: string | Blob;
  headers?: Record<string, string>;
  /** A key that is being tried, in place of the stored one. */
  key?: string;
}

export async function send(path: string, { key, ...request }: Request = {}): Promise<Response> {
  const isLong = request.body instanceof Blob || request.headers?.accept === 'text/csv';
  const response = await fetch(`/admin${path}`, {
    ...request,
    headers: { authorization: `Bearer ${key ?? storedKey.get()}`, ...request.headers },
    cache: 'no-store',
    signal: AbortSignal.timeout(isLong ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS),
  }).catch(noAnswer);
  if (response.ok) return response;
  if (response.status === 401 && key === undefined) signOut();
  throw new ApiError(response.status, (await response.json().catch(() => ({}))) as Problem);
}

export function bodyOf<Body>(response: Response): Promise<Body> {
  return response.json().catch(noAnswer) as Promise<Body>;
}

function noAnswer(): never {
  throw new ApiError(0, { detail: 'The server did not answer.' });
}

export async function read<Body>(path: string): Promise<Body> {
  return bodyOf(await send(path));
}

/** Every page of a list, as one. */
export async function readAll<List extends Page<unknown>>(path: string): Promise<List> {
  const list = await read<List>(path);
  while (list.next_cursor !== null) {
    const next = await read<List>(withQuery(path, { cursor: list.next_cursor }));
    list.data.push(...next.data);
    list.next_cursor = next.next_cursor;
  }
  return list;
}

export type Query = Record<string, string | number | null | undefined>;

/** Sets parameters on a path, and removes those that are empty. */
export function withQuery(path: string, query: Query): string {
  const [base = '', search] = path.split('?');
  const parameters = new URLSearchParams(search);
  for (const [name, value] of Object.entries(query)) {
    if (value) parameters.set(name, String(value));
    else parameters.delete(name);
  }
  return parameters.size > 0 ? `${base}?${parameters.toString()}` : base;
}
