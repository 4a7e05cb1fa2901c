import { Agent } from 'undici';
import { exchange, type Incoming } from '../platform/http/exchange.js';
import { isStorableText } from '../platform/http/json-body.js';
import { describeError } from '../platform/log.js';
import { sha256 } from '../platform/secrets.js';
import type { Unclear } from './observation.js';

/** Far above any real page of results, and far below what would hurt the process. */
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_RETRY_AFTER_MS = 3_600_000;
const MAX_PROVIDER_TEXT = 500;

const agent = new Agent();

export interface ProviderCall {
  method: 'GET' | 'POST';
  url: string;
  headers?: Record<string, string>;
  json?: unknown;
  /** A body that is not JSON. Its type goes in `headers`. */
  text?: string;
  timeoutMs: number;
}

export interface ProviderAnswer {
  status: number;
  headers: Incoming['headers'];
  /** Undefined when the body is not JSON. */
  json: unknown;
}

/** A rail's own account of why a call was of no use. Unlike other errors', its message may be shown. */
export class RailError extends Error {}

/** One HTTP exchange. It throws unless a whole answer arrives in time. */
export async function callProvider(call: ProviderCall): Promise<ProviderAnswer> {
  const { method, url, json, timeoutMs } = call;
  const { status, headers, text, brokenBy } = await exchange(agent, {
    method,
    url,
    headers:
      json === undefined
        ? { ...call.headers }
        : { 'content-type': 'application/json', ...call.headers },
    body: json === undefined ? call.text : JSON.stringify(json),
    timeoutMs,
    maxBytes: MAX_ANSWER_BYTES,
  });
  if (brokenBy) throw brokenBy;
  return { status, headers, json: parseOrUndefined(text) };
}

export function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What a call that threw has shown. A library's message is left out, as it can hold the URL. */
export function noAnswer(error: unknown): Unclear {
  if (error instanceof RailError) return { kind: 'unclear', reason: error.message };
  const { type, code = type } = describeError(error);
  const reason = code === 'TIMEOUT' ? 'No answer came in time.' : `The call broke off (${code}).`;
  return { kind: 'unclear', reason };
}

/** `Retry-After`, in seconds or as a date. */
export function retryAfterMs(headers: ProviderAnswer['headers']): number | undefined {
  const value = headers['retry-after'];
  if (typeof value !== 'string') return undefined;
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms >= 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}

/** Tells one secret key from another, and may be shown. */
export function credentialOf(secretKey: string): string {
  return sha256(secretKey).toString('hex').slice(0, 16);
}

/** A provider's free text, made short and safe to store. */
export function providerText(value: unknown): string | undefined {
  if (typeof value !== 'string' || value === '') return undefined;
  const text = value.slice(0, MAX_PROVIDER_TEXT);
  return isStorableText(text) ? text : text.toWellFormed().replaceAll('\0', '\uFFFD');
}
