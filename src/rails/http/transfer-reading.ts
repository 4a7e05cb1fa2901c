import { isObject, isStorableText } from '../../platform/http/json-body.js';
import { parseTime } from '../../platform/input/fields.js';
import { parseAmount } from '../../platform/money.js';
import type { NextAction, Sighting } from '../observation.js';
import { providerText } from '../provider-call.js';
import type { RailRecord } from '../rail.js';

const KINDS = ['charge', 'payout', 'refund'] as const;
const STATUSES = ['pending', 'confirmed', 'completed', 'declined'] as const;
const MAX_ID_LENGTH = 255;
const MAX_NEXT_ACTION_LENGTH = 8_192;

/** A provider's transfer, of which only `id`, `status`, `amount` and `currency` are essential. */
export interface ProviderTransfer extends Omit<RailRecord, 'kind' | 'providerId' | 'at'> {
  operationId: string;
  kind: RailRecord['kind'] | undefined;
  providerId: string | undefined;
  at: Date | undefined;
  reason: string | undefined;
  nextAction: NextAction | undefined;
}

/** Undefined for anything that is not plainly a transfer. */
export function readTransfer(json: unknown): ProviderTransfer | undefined {
  if (!isObject(json)) return undefined;
  const operationId = identifier(json.id);
  const status = STATUSES.find((known) => known === json.status);
  const amount = parseAmount(json.amount);
  const currency = identifier(json.currency)?.toUpperCase();
  const fee = parseAmount(json.fee);
  if (!operationId || !status || amount === undefined || !currency) return undefined;
  // Taking an unreadable fee for none would put a wrong figure in the books.
  if (fee === undefined && (json.fee ?? null) !== null) return undefined;
  return {
    operationId,
    status,
    amount,
    currency,
    kind: KINDS.find((known) => known === json.kind),
    providerId: identifier(json.provider_id),
    fee: fee === undefined ? undefined : { amount: fee, currency },
    at: parseTime(json.created_at),
    reason: providerText(json.reason),
    nextAction: readNextAction(json.next_action),
  };
}

export function toSighting(transfer: ProviderTransfer): Sighting {
  const { status, amount, currency, providerId, fee, reason, nextAction } = transfer;
  const shown = { providerId, fee, money: { amount, currency } };
  if (status === 'pending') return { kind: status, ...shown, nextAction };
  if (status !== 'declined') return { kind: status, ...shown };
  const detail = reason ?? 'The provider declined it.';
  return { kind: status, ...shown, failure: { code: 'declined', detail, providerCode: reason } };
}

function identifier(value: unknown): string | undefined {
  const usable = typeof value === 'string' && value !== '' && value.length <= MAX_ID_LENGTH;
  return usable && isStorableText(value) ? value : undefined;
}

function readNextAction(value: unknown): NextAction | undefined {
  if (!isObject(value) || typeof value.type !== 'string') return undefined;
  const text = JSON.stringify(value);
  // JSON.stringify escapes exactly the characters that PostgreSQL cannot store.
  const storable = text.length <= MAX_NEXT_ACTION_LENGTH && !/\\u(0000|d[89a-f])/.test(text);
  return storable ? (value as NextAction) : undefined;
}
