import { ApiError, bodyOf, send } from '../api/client';
import { valuesOf } from '../ui/field';
import type { Action, Answer } from './action';

export interface Outcome {
  answer: Answer;
  /** An earlier try had already done it. */
  replayed: boolean;
}

function itemOf({ label, path }: Action): string {
  return `payonce.unanswered ${label} ${path}`;
}

/**
 * The idempotency key for a dialog that is being opened. A try that got no clear answer leaves its
 * key behind, so that closing the dialog or reloading the page cannot turn one refund into two.
 */
export function keyFor(action: Action): string {
  // `crypto.randomUUID` is missing on a page that is served over plain HTTP.
  const random = crypto.getRandomValues(new Uint32Array(4)).join('-');
  return sessionStorage.getItem(itemOf(action)) ?? `console-${random}`;
}

export function wasKeyUsed(error: unknown): boolean {
  return error instanceof ApiError && error.problem.code === 'idempotency_key_reused';
}

export async function perform(action: Action, key: string, form: HTMLFormElement) {
  const { path, headers, ...request } = requestOf(action, form);
  sessionStorage.setItem(itemOf(action), key);
  try {
    const response = await send(path, {
      method: action.method ?? 'POST',
      headers: { 'content-type': 'application/json', 'idempotency-key': key, ...headers },
      ...request,
    });
    const answer = await bodyOf<Answer>(response);
    sessionStorage.removeItem(itemOf(action));
    return { answer, replayed: response.headers.has('idempotent-replayed') } satisfies Outcome;
  } catch (error) {
    // Any other refusal leaves the key free, and says nothing about a try before it.
    if (wasKeyUsed(error)) sessionStorage.removeItem(itemOf(action));
    throw error;
  }
}

function requestOf({ path, body, upload }: Action, form: HTMLFormElement) {
  const values = valuesOf(form);
  if (upload) return upload(values, new FormData(form));
  const fields = body ? { ...body(values), reason: values.reason } : values;
  return { path, headers: {}, body: JSON.stringify(fields) };
}
