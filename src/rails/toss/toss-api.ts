import type { ConnectionFault, Evidence } from '../observation.js';
import {
  callProvider,
  credentialOf,
  noAnswer,
  providerText,
  RailError,
  retryAfterMs,
  type ProviderAnswer,
} from '../provider-call.js';
import type { Attempt } from '../rail.js';
import type { TossSettings } from './inputs.js';
import { fieldsOf, readPayment, type Payment } from './payment-reading.js';

const DEFAULT_BASE_URL = 'https://api.tosspayments.com';
/** What Toss advises for a payment, and the least that it asks for a list. */
const ADVISED_TIMEOUT_MS = 60_000;
const KOREA_OFFSET_MS = 9 * 3_600_000;

export const PAGE_SIZE = 1_000;

const KEY_FAULTS = [
  'UNAUTHORIZED_KEY',
  'INVALID_API_KEY',
  'INCORRECT_BASIC_AUTH_FORMAT',
  'FORBIDDEN_REQUEST',
];

/** A call that gave no payment. */
export interface Trouble {
  payment?: undefined;
  reason: string;
  status?: number;
  /** Toss's code for a 4xx. A 5xx leaves the outcome open whatever it says, so it has none here. */
  code?: string;
  fault?: ConnectionFault;
  retryAfterMs?: number;
  evidence?: Evidence;
}

type Reply = { payment: Payment; evidence: Evidence } | Trouble;

/** Calls to one Toss account. */
export class TossApi {
  readonly baseUrl: string;
  readonly timeoutMs: number;
  readonly credential: string;
  private readonly authorization: string;

  constructor({ secret_key, base_url = DEFAULT_BASE_URL, timeout_ms }: TossSettings) {
    this.baseUrl = new URL(base_url).href.replace(/\/+$/, '');
    this.timeoutMs = timeout_ms ?? ADVISED_TIMEOUT_MS;
    this.credential = credentialOf(secret_key);
    this.authorization = `Basic ${btoa(`${secret_key}:`)}`;
  }

  read(paymentKey: string): Promise<Reply> {
    return replyAbout(paymentKey, this.get(pathOf(paymentKey), this.timeoutMs));
  }

  confirm(attempt: Attempt, body: { paymentKey: string; orderId: string | null; amount: number }) {
    return replyAbout(body.paymentKey, this.post('/v1/payments/confirm', attempt, body));
  }

  cancel(attempt: Attempt, paymentKey: string, body: object): Promise<Reply> {
    return replyAbout(paymentKey, this.post(`${pathOf(paymentKey)}/cancel`, attempt, body));
  }

  /** One page of a list, or undefined if the account has no such list. */
  async list(path: string, query: Record<string, string>): Promise<unknown[] | undefined> {
    const timeoutMs = Math.max(this.timeoutMs, ADVISED_TIMEOUT_MS);
    const answer = await this.get(`${path}?${new URLSearchParams(query).toString()}`, timeoutMs);
    if (answer.status === 404) return undefined;
    if (answer.status !== 200 || !Array.isArray(answer.json)) {
      throw new RailError(troubleOf(answer).reason);
    }
    return answer.json as unknown[];
  }

  private get(path: string, timeoutMs: number): Promise<ProviderAnswer> {
    const headers = { authorization: this.authorization };
    return callProvider({ method: 'GET', url: this.baseUrl + path, headers, timeoutMs });
  }

  private async post(path: string, { plan }: Attempt, json: object): Promise<ProviderAnswer> {
    // A worker that stalled must not send what an operator may since have declared lost.
    const timeoutMs = plan.answerBy - Date.now();
    if (timeoutMs <= 0) throw new RailError('The attempt expired before it was sent.');
    const headers = {
      authorization: this.authorization,
      'idempotency-key': String(plan.notes?.provider_key),
    };
    return callProvider({ method: 'POST', url: this.baseUrl + path, headers, json, timeoutMs });
  }
}

/** Toss's lists take Korean time, to the second and with no offset. */
export function inKorea(time: Date): string {
  return new Date(time.getTime() + KOREA_OFFSET_MS).toISOString().slice(0, 19);
}

function pathOf(paymentKey: string): string {
  return `/v1/payments/${encodeURIComponent(paymentKey)}`;
}

/** Toss replays by key without comparing bodies, so even a 200 can be about another payment. */
async function replyAbout(paymentKey: string, call: Promise<ProviderAnswer>): Promise<Reply> {
  try {
    const answer = await call;
    const payment = answer.status === 200 ? readPayment(answer.json) : undefined;
    if (payment?.paymentKey !== paymentKey) return troubleOf(answer);
    return { payment, evidence: { ...evidenceOf(answer), provider_status: payment.status } };
  } catch (error) {
    return { reason: noAnswer(error).reason };
  }
}

function troubleOf(answer: ProviderAnswer): Trouble {
  const { status, headers } = answer;
  if (status === 200) {
    return { reason: 'Toss answered, but not with what was asked.', evidence: evidenceOf(answer) };
  }
  const fields = fieldsOf(answer.json);
  const named = providerText(fields.code);
  const code = status >= 400 && status < 500 ? named : undefined;
  const words = [named ?? `HTTP ${status}`, providerText(fields.message)].filter(Boolean);
  const isKeyFault = status === 401 || KEY_FAULTS.includes(code ?? '');
  return {
    reason: `Toss answered ${words.join(': ')}`,
    status,
    code,
    fault: isKeyFault
      ? { detail: `Toss refuses the connection's secret key (${words[0]}).` }
      : undefined,
    retryAfterMs: retryAfterMs(headers),
    evidence: { ...evidenceOf(answer), provider_code: named },
  };
}

function evidenceOf({ status, headers }: ProviderAnswer): Evidence {
  return { http_status: status, trace_id: providerText(headers['x-tosspayments-trace-id']) };
}
