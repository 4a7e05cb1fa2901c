// The transactions that payonce makes, and how it knows them again in a ledger.

import { rippleTimeToUnixTime, type AccountSet, type Payment } from 'xrpl';
import { isObject } from '../../platform/http/json-body.js';
import type { FailureCode } from '../failure.js';
import type { Sighting } from '../observation.js';
import type { Purpose, Transfer } from '../rail.js';
import type { Destination } from './address.js';
import { drops, integer, object, text } from './answers.js';

export const XRP = 'XRP';
export const SUCCESS = 'tesSUCCESS';

/** "payonce", padded to the half of an InvoiceID that a payout's id leaves free. */
const MARK_PREFIX = Buffer.from('payonce').toString('hex').padEnd(32, '0').toUpperCase();
const MARK = new RegExp(`^${MARK_PREFIX}([0-9A-F]{32})$`);

const DECLINES: Record<string, [FailureCode, string] | undefined> = {
  tecUNFUNDED_PAYMENT: ['insufficient_funds', 'The account cannot pay it and keep its reserve.'],
  tecNO_DST: ['invalid_destination', 'The destination does not exist.'],
  tecNO_DST_INSUF_XRP: [
    'invalid_destination',
    'The destination does not exist, and the amount is below the reserve that would create it.',
  ],
  tecDST_TAG_NEEDED: ['invalid_destination', 'The destination requires a tag.'],
  tecNO_PERMISSION: ['invalid_destination', 'The destination takes no payments from this account.'],
};

/** A transaction in a validated ledger. */
export interface Validated {
  hash: string;
  type: string;
  sequence: number;
  /** How many further Sequences it turned into tickets. */
  tickets: number;
  /** The payout that it was made for, if payonce made it. */
  operationId?: string;
  result: string;
  fee: bigint;
  /** The drops that it states. Undefined unless it is a payment of XRP. */
  stated?: bigint;
  /** The drops that arrived. Undefined unless the ledger gives them. */
  delivered?: bigint;
  ledger: number;
  at: Date;
}

interface Envelope {
  Account: string;
  Sequence: number;
  Fee: string;
  LastLedgerSequence: number;
  NetworkID?: number;
}

/**
 * Both kinds carry the payout's id, so that the ledger alone can say what became of a payout whose
 * attempts were forgotten. An `AccountSet` that sets nothing does no more than use its Sequence.
 */
export function transactionFor(
  { id, amount, instrument }: Transfer,
  purpose: Purpose,
  envelope: Envelope,
): Payment | AccountSet {
  const mark = MARK_PREFIX + id.slice(-32).toUpperCase();
  if (purpose === 'abandon') {
    return { TransactionType: 'AccountSet', ...envelope, Memos: [{ Memo: { MemoData: mark } }] };
  }
  const { address, tag } = instrument as Destination;
  return {
    TransactionType: 'Payment',
    ...envelope,
    Destination: address,
    ...(tag === undefined ? {} : { DestinationTag: tag }),
    Amount: amount.toString(),
    InvoiceID: mark,
  };
}

/** Reads an entry of `account_tx`, in version 2 of the API. */
export function readValidated(entry: Record<string, unknown>): Validated {
  const fields = object(entry.tx_json);
  const meta = object(entry.meta);
  const type = text(fields.TransactionType);
  const stated = type === 'Payment' ? (fields.DeliverMax ?? fields.Amount) : undefined;
  const result = text(meta.TransactionResult);
  return {
    hash: text(entry.hash),
    type,
    sequence: integer(fields.Sequence),
    tickets: result === SUCCESS ? integer(fields.TicketCount ?? 0) : 0,
    operationId: operationIdOf(fields),
    result,
    fee: drops(fields.Fee),
    stated: dropsIfXrp(stated),
    delivered: dropsIfXrp(meta.delivered_amount),
    ledger: integer(entry.ledger_index ?? fields.ledger_index),
    at: new Date(rippleTimeToUnixTime(integer(fields.date))),
  };
}

/** Any other asset is an object, and an amount that the ledger did not record is "unavailable". */
function dropsIfXrp(amount: unknown): bigint | undefined {
  return typeof amount === 'string' && amount !== 'unavailable' ? drops(amount) : undefined;
}

function operationIdOf({ TransactionType, InvoiceID, Memos }: Record<string, unknown>) {
  const first: unknown = Array.isArray(Memos) ? Memos[0] : undefined;
  const memo = isObject(first) && isObject(first.Memo) ? first.Memo.MemoData : undefined;
  const marks: Record<string, unknown> = { Payment: InvoiceID, AccountSet: memo };
  const mark = marks[String(TransactionType)];
  const [, id] = (typeof mark === 'string' ? MARK.exec(mark) : null) ?? [];
  return id && `pay_${id.toLowerCase()}`;
}

/** What a payout's own transaction shows. Undefined if it succeeded and does not say what arrived. */
export function sightingOf(transaction: Validated): Sighting | undefined {
  const { hash, type, result, fee, delivered, ledger, sequence } = transaction;
  const details = { ledger_index: ledger, sequence, transaction_result: result };
  const shown = {
    providerId: hash,
    fee: { amount: fee, currency: XRP },
    details,
    evidence: details,
  };
  if (type !== 'Payment') return { kind: 'abandoned', ...shown };
  if (result !== SUCCESS) {
    const [code, detail] = DECLINES[result] ?? ['rejected_by_provider', 'The ledger refused it.'];
    return { kind: 'declined', failure: { code, detail, providerCode: result }, ...shown };
  }
  return delivered === undefined
    ? undefined
    : { kind: 'completed', money: { amount: delivered, currency: XRP }, ...shown };
}
