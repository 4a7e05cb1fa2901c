// What admins and merchants give the Toss rail.

import { Problem } from '../../platform/http/problem.js';
import { IsAmount, IsHttpUrl, IsInteger, IsObject, IsText } from '../../platform/input/fields.js';
import { parse } from '../../platform/input/parse.js';
import type { Order } from '../rail.js';
import { CURRENCIES, MAX_AMOUNT } from './amounts.js';

const ORDER_ID = { pattern: /^[\w=-]{6,64}$/, hint: '6 to 64 letters, digits, "-", "_" or "="' };

export class TossSettings {
  @IsText({
    max: 200,
    format: {
      pattern: /^(test|live)_g?sk[\w-]*$/,
      hint: 'a secret key, which starts with test_sk, live_sk, test_gsk or live_gsk',
    },
  })
  secret_key!: string;

  @IsHttpUrl({ optional: true })
  base_url?: string;

  @IsInteger({ min: 50, max: 300_000, optional: true })
  timeout_ms?: number;
}

class Source {
  @IsText({
    max: 200,
    format: { pattern: /^[\w-][\x21-\x7e]*$/, hint: "the paymentKey of Toss's success redirect" },
  })
  payment_key!: string;

  @IsText({ max: 64, format: ORDER_ID, optional: true })
  order_id?: string;
}

class RefundAccount {
  @IsText({ max: 30 })
  bank!: string;

  @IsText({
    max: 40,
    format: { pattern: /^(\d[ -]?){1,20}$/, hint: 'at most 20 digits, with or without hyphens' },
  })
  account_number!: string;

  @IsText({ max: 60 })
  holder_name!: string;
}

class RefundOptions {
  @IsObject({ optional: true })
  refund_account?: RefundAccount;

  @IsAmount({ optional: true, min: 0n })
  tax_free_amount?: string;
}

/** Throws for an order that Toss could never take, and gives the instrument to store. */
export function checkOrder(order: Order): object | null {
  if (!CURRENCIES.includes(order.currency)) {
    const detail = `must be one that Toss takes: ${CURRENCIES.join(', ')}.`;
    throw Problem.invalid({ field: 'currency', detail });
  }
  if (order.amount > MAX_AMOUNT) {
    throw Problem.invalid({ field: 'amount', detail: `must be at most ${MAX_AMOUNT} for Toss.` });
  }
  return order.kind === 'refund' ? checkOptions(order) : checkSource(order);
}

function checkSource({ instrument, reference }: Order): Source {
  const source = parse(Source, instrument ?? {}, 'source.');
  if (!ORDER_ID.pattern.test(source.order_id ?? reference ?? '')) {
    const detail = `is required unless reference is the orderId that Toss was given: ${ORDER_ID.hint}.`;
    throw Problem.invalid({ field: 'source.order_id', detail });
  }
  return source;
}

function checkOptions({ instrument, amount }: Order): RefundOptions | null {
  if (!instrument) return null;
  const options = parse(RefundOptions, instrument, 'options.');
  if (options.refund_account)
    parse(RefundAccount, options.refund_account, 'options.refund_account.');
  if (BigInt(options.tax_free_amount ?? 0) > amount) {
    const detail = "must not be more than the refund's amount, of which it is a part.";
    throw Problem.invalid({ field: 'options.tax_free_amount', detail });
  }
  return options;
}

/** What Toss knows an accepted charge by. */
export function sourceOf({ instrument, reference }: Order) {
  const { payment_key, order_id } = instrument as Source;
  return { paymentKey: payment_key, orderId: order_id ?? reference };
}

export function optionsOf({ instrument }: Order): RefundOptions {
  return instrument ?? {};
}
