// Toss's Payment object, reduced to the fields that payonce uses. Its `secret` is not among them.

import { isObject } from '../../platform/http/json-body.js';
import { isId } from '../../platform/ids.js';
import { parseTime } from '../../platform/input/fields.js';
import type { Money } from '../../platform/money.js';
import type { Evidence } from '../observation.js';
import { providerText } from '../provider-call.js';
import { fromTossAmount } from './amounts.js';

const STATUSES = [
  'READY',
  'IN_PROGRESS',
  'WAITING_FOR_DEPOSIT',
  'DONE',
  'PARTIAL_CANCELED',
  'CANCELED',
  'ABORTED',
  'EXPIRED',
] as const;

/** Toss names a method in Korean. */
const METHODS = new Map([
  ['카드', 'card'],
  ['가상계좌', 'virtual_account'],
  ['간편결제', 'easy_pay'],
  ['해외간편결제', 'foreign_easy_pay'],
  ['계좌이체', 'transfer'],
  ['휴대폰', 'mobile_phone'],
  ['문화상품권', 'gift_certificate'],
  ['도서문화상품권', 'gift_certificate'],
  ['게임문화상품권', 'gift_certificate'],
]);

const MAX_CANCEL_REASON = 200;

export interface Cancel {
  transactionKey: string;
  money: Money;
  status: string;
  at: Date | undefined;
  reason: string | undefined;
  /** The operation that it was made for, if payonce made it. */
  operationId: string | undefined;
}

export interface VirtualAccount {
  bankCode: string | undefined;
  accountNumber: string | undefined;
  customerName: string | undefined;
  dueAt: Date | undefined;
  expired: boolean;
  refundFailed: boolean;
}

export interface Payment {
  paymentKey: string;
  orderId: string;
  status: (typeof STATUSES)[number];
  total: Money;
  /** What can still be canceled. */
  balance: Money;
  approvedAt: Date | undefined;
  cancels: Cancel[];
  virtualAccount: VirtualAccount | undefined;
  failure: { code: string | undefined; message: string | undefined };
  details: Evidence;
}

/** Undefined for anything that is not plainly a payment, with every cancel readable. */
export function readPayment(json: unknown): Payment | undefined {
  const fields = fieldsOf(json);
  const paymentKey = providerText(fields.paymentKey);
  const orderId = providerText(fields.orderId);
  const status = STATUSES.find((known) => known === fields.status);
  const total = fromTossAmount(fields.totalAmount, fields.currency);
  const balance = fromTossAmount(fields.balanceAmount, fields.currency);
  const listed: unknown = fields.cancels ?? [];
  if (!paymentKey || !orderId || !status || !total || !balance || !Array.isArray(listed)) {
    return undefined;
  }

  // To skip a cancel might be to overlook a refund that has been made.
  const cancels = listed.map((cancel) => readCancel(cancel, total.currency));
  if (!cancels.every((cancel) => cancel !== undefined)) return undefined;

  const { code, message } = fieldsOf(fields.failure);
  return {
    paymentKey,
    orderId,
    status,
    total,
    balance,
    approvedAt: parseTime(fields.approvedAt),
    cancels,
    virtualAccount: readVirtualAccount(fields.virtualAccount),
    failure: { code: providerText(code), message: providerText(message) },
    details: readDetails(fields),
  };
}

/**
 * Whether the buyer's money arrived. `CANCELED` does not tell, since it is also how a virtual account
 * ends that was closed unpaid.
 */
export function wasPaid({ status, virtualAccount, approvedAt, cancels }: Payment): boolean {
  if (status !== 'CANCELED') return status === 'DONE' || status === 'PARTIAL_CANCELED';
  const closedByUs = cancels.some(({ operationId }) => isId(operationId, 'pay'));
  return !virtualAccount || (approvedAt !== undefined && !closedByUs);
}

/** Nothing but its reason tells two cancels of one amount apart, so ours end in their operation's id. */
export function cancelReason(reason: string, operationId: string): string {
  const tag = ` [${operationId}]`;
  return reason.slice(0, MAX_CANCEL_REASON - tag.length).toWellFormed() + tag;
}

export function methodOf(name: unknown): string | undefined {
  const text = providerText(name);
  return text && (METHODS.get(text) ?? text);
}

export function fieldsOf(json: unknown): Record<string, unknown> {
  return isObject(json) ? json : {};
}

function readCancel(json: unknown, currency: string): Cancel | undefined {
  const fields = fieldsOf(json);
  const transactionKey = providerText(fields.transactionKey);
  const money = fromTossAmount(fields.cancelAmount, currency);
  if (!transactionKey || !money || money.amount < 0n) return undefined;
  const reason = providerText(fields.cancelReason);
  const tag = / \[(\w+)\]$/.exec(reason ?? '')?.[1];
  return {
    transactionKey,
    money,
    status: providerText(fields.cancelStatus) ?? 'DONE',
    at: parseTime(fields.canceledAt),
    reason,
    operationId: isId(tag) ? tag : undefined,
  };
}

function readVirtualAccount(json: unknown): VirtualAccount | undefined {
  if (!isObject(json)) return undefined;
  return {
    bankCode: providerText(json.bankCode),
    accountNumber: providerText(json.accountNumber),
    customerName: providerText(json.customerName),
    dueAt: parseTime(json.dueDate),
    expired: json.expired === true,
    refundFailed: json.refundStatus === 'FAILED' || json.refundStatus === 'PARTIAL_FAILED',
  };
}

function readDetails({ method, card, receipt }: Record<string, unknown>): Evidence {
  const { number, approveNo } = fieldsOf(card);
  return {
    method: methodOf(method),
    // Toss masks the number, often with the very last digit among those hidden.
    last_four: providerText(number)?.slice(-4).toWellFormed(),
    approval_number: providerText(approveNo),
    receipt_url: providerText(fieldsOf(receipt).url),
  };
}
