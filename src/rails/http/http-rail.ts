import { isObject } from '../../platform/http/json-body.js';
import { isId } from '../../platform/ids.js';
import { parseTime } from '../../platform/input/fields.js';
import { parse } from '../../platform/input/parse.js';
import type { Money } from '../../platform/money.js';
import type { Observation, Refused } from '../observation.js';
import {
  callProvider,
  credentialOf,
  parseOrUndefined,
  providerText,
  RailError,
  retryAfterMs,
  type ProviderAnswer,
} from '../provider-call.js';
import type {
  Attempt,
  Notice,
  OpenRail,
  Order,
  Period,
  Prepared,
  Rail,
  RailProfile,
  RailRecord,
  Transfer,
} from '../rail.js';
import { INSTRUMENT_FIELD } from '../rail.js';
import { HttpSettings } from './http-settings.js';
import { readTransfer, toSighting } from './transfer-reading.js';

const DEFAULT_TIMEOUT_MS = 30_000;
/** Enough for 2,000 operations a second at a provider that takes half a second. */
const DEFAULT_CONCURRENCY = 1_024;
const DEFAULT_DEADLINE_MS = 24 * 3_600_000;
/** A page of a long list may take far longer than one transfer. */
const MIN_LIST_TIMEOUT_MS = 30_000;

export const open: OpenRail = (settings) =>
  new HttpRail(parse(HttpSettings, settings, 'settings.'));

/** A provider, or a bridge to one, that speaks payonce's own small protocol. It need not deduplicate. */
class HttpRail implements Rail {
  readonly profile: RailProfile;
  private readonly url: string;
  private readonly timeoutMs: number;

  constructor(private readonly settings: HttpSettings) {
    const { assets = {}, concurrency = DEFAULT_CONCURRENCY, livemode = true } = settings;
    this.url = new URL(settings.url).href.replace(/\/+$/, '');
    this.timeoutMs = settings.timeout_ms ?? DEFAULT_TIMEOUT_MS;
    this.profile = {
      kinds: ['charge', 'payout', 'refund'],
      livemode,
      fiat: true,
      assets: new Map(Object.entries(assets).map(([code, places]) => [code.toUpperCase(), places])),
      canAbandon: false,
      serialRefunds: false,
      defaultDeadlineMs: DEFAULT_DEADLINE_MS,
      concurrency,
      account: this.url,
      credential: credentialOf(settings.token),
      publicSettings: { timeout_ms: this.timeoutMs, assets, concurrency, livemode },
    };
  }

  check({ instrument }: Order): object | null {
    return instrument;
  }

  /** A forgotten attempt began before now, so the same plan covers a presumed one. */
  prepare(): Promise<Prepared> {
    const expiry = Date.now() + this.timeoutMs;
    return Promise.resolve({
      kind: 'prepared',
      plan: { answerBy: expiry, expiry, quietAt: expiry },
    });
  }

  async send(transfer: Transfer, { plan }: Attempt): Promise<Observation> {
    const { id, kind, amount, currency, instrument, refundOf } = transfer;
    const timeLeftMs = plan.answerBy - Date.now();
    if (timeLeftMs <= 0) return notApplied('The attempt expired before it was sent.');

    const answer = await this.call('POST', '/transfers', timeLeftMs, {
      id,
      kind,
      amount: amount.toString(),
      currency,
      expires_at: new Date(plan.answerBy),
      [INSTRUMENT_FIELD[kind]]: instrument ?? undefined,
      refund_of: refundOf?.id,
    });
    const { status, json, headers } = answer;
    if (isObject(json) && json.applied === false && !readTransfer(json)) {
      const detail = providerText(json.reason) ?? `The provider did not apply it (HTTP ${status}).`;
      return {
        ...notApplied(detail),
        ...particularsOf(answer),
        retryAfterMs: retryAfterMs(headers),
      };
    }
    return observe(transfer, answer, status >= 200 && status < 300);
  }

  async lookUp(transfer: Transfer): Promise<Observation> {
    const answer = await this.call('GET', `/transfers/${transfer.id}`, this.timeoutMs);
    const { status, json } = answer;
    if (status === 501) {
      return {
        kind: 'unknowable',
        noLookUp: true,
        reason: 'The provider has no look-up.',
        ...particularsOf(answer),
      };
    }
    const asOf = status === 404 && isObject(json) && json.found === false && parseTime(json.as_of);
    if (!asOf) return observe(transfer, answer, status === 200);
    const evidence = { http_status: status, as_of: asOf.toISOString() };
    return { kind: 'absent', asOf: asOf.getTime(), evidence };
  }

  async list({ from, to }: Period, cursor: string | null) {
    const query = new URLSearchParams({ from: from.toISOString(), to: to.toISOString() });
    if (cursor !== null) query.set('cursor', cursor);
    const { data, next_cursor = null } = listOf(await this.read(`/transfers?${query.toString()}`));
    if (next_cursor !== null && typeof next_cursor !== 'string') throw unreadable('cursor');
    return { records: data.map(toRecord), next: next_cursor === '' ? null : next_cursor };
  }

  async balances(): Promise<Money[] | undefined> {
    const answer = await this.read('/balances');
    if (answer.status === 501) return undefined;
    return listOf(answer).data.map((line) => {
      const { currency, balance } = isObject(line) ? line : {};
      const digits = Number.isSafeInteger(balance) ? String(balance) : balance;
      if (
        typeof currency !== 'string' ||
        typeof digits !== 'string' ||
        !/^-?\d{1,78}$/.test(digits)
      ) {
        throw unreadable('balance');
      }
      return { currency: currency.toUpperCase(), amount: BigInt(digits) };
    });
  }

  /** A bridge's notice is any JSON object with the transfer's `id`. */
  readNotice({ body }: Notice): string[] {
    const json = parseOrUndefined(body.toString());
    return isObject(json) && isId(json.id) ? [json.id] : [];
  }

  private read(path: string): Promise<ProviderAnswer> {
    return this.call('GET', path, Math.max(MIN_LIST_TIMEOUT_MS, this.timeoutMs));
  }

  private call(method: 'GET' | 'POST', path: string, timeoutMs: number, json?: object) {
    const headers = { authorization: `Bearer ${this.settings.token}` };
    return callProvider({ method, url: this.url + path, headers, json, timeoutMs });
  }
}

function observe({ id, kind }: Transfer, answer: ProviderAnswer, succeeded: boolean): Observation {
  const shown = succeeded ? readTransfer(answer.json) : undefined;
  if (shown?.operationId === id && (shown.kind ?? kind) === kind) {
    return Object.assign(toSighting(shown), particularsOf(answer));
  }
  return {
    kind: 'unclear',
    reason: `The provider answered HTTP ${answer.status}${succeeded ? ', but not with this transfer' : ''}.`,
    ...particularsOf(answer),
  };
}

function particularsOf({ status }: ProviderAnswer): Pick<Observation, 'evidence' | 'fault'> {
  const fault =
    status === 401 ? { detail: "The provider refuses the connection's token." } : undefined;
  return { evidence: { http_status: status }, fault };
}

function notApplied(detail: string): Refused {
  return { kind: 'refused', retryable: true, failure: { code: 'provider_unavailable', detail } };
}

function listOf({ status, json }: ProviderAnswer): { data: unknown[]; next_cursor?: unknown } {
  if (status !== 200) throw new RailError(`The provider answered HTTP ${status}.`);
  if (!isObject(json) || !Array.isArray(json.data)) throw unreadable('list');
  return { data: json.data, next_cursor: json.next_cursor };
}

function toRecord(json: unknown): RailRecord {
  const transfer = readTransfer(json);
  if (!transfer?.kind || !transfer.at) throw unreadable('transfer');
  const {
    operationId,
    kind,
    status,
    amount,
    currency,
    fee,
    at,
    providerId = operationId,
  } = transfer;
  return { operationId, providerId, kind, status, amount, currency, fee, at };
}

function unreadable(what: string): RailError {
  return new RailError(`The provider sent a ${what} that cannot be read.`);
}
