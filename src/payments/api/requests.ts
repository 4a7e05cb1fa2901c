import { MAX_KEY_LENGTH } from '../../idempotency/key.js';
import { PageQuery } from '../../platform/http/page.js';
import {
  IsAmount,
  IsCurrency,
  IsInteger,
  IsMetadata,
  IsObject,
  IsOneOf,
  IsText,
  IsTime,
} from '../../platform/input/fields.js';
import { canonicalDestination } from '../../rails/destination-spelling.js';
import { STATUSES, type Status } from '../machine/statuses.js';

const optional = true;
const MAX_NAME = 255;
const PAYMENT_KINDS = ['charge', 'payout'] as const;

export class CreatePayment {
  @IsAmount()
  amount!: string;

  @IsCurrency()
  currency!: string;

  @IsOneOf(PAYMENT_KINDS, { optional, description: 'Default `charge`.' })
  kind?: (typeof PAYMENT_KINDS)[number];

  @IsText({
    max: MAX_NAME,
    optional,
    description: 'Your own name for it. One live payment may hold it.',
  })
  reference?: string;

  @IsText({ max: MAX_NAME, optional, description: 'Required once the merchant has several.' })
  connection?: string;

  @IsObject({ optional, description: "A charge's source, as its rail defines it." })
  source?: object;

  @IsObject({ optional, description: "A payout's destination, as its rail defines it." })
  destination?: object;

  @IsText({ max: MAX_NAME, optional })
  customer?: string;

  @IsMetadata({ optional })
  metadata?: Record<string, string>;

  @IsTime({ optional, description: 'Nothing is first sent after this. Each rail has a default.' })
  deadline?: Date;
}

/** A payment request without what makes no difference to it. It must not fail on an invalid one. */
export function essenceOfPayment(request: CreatePayment): object {
  const { kind, destination } = request;
  if (kind === undefined && destination === undefined) return request;
  return {
    ...request,
    kind: kind === 'charge' ? undefined : kind,
    destination: destination && canonicalDestination(destination),
  };
}

export class RefundFields {
  @IsAmount()
  amount!: string;

  @IsText({ max: MAX_NAME, optional, description: 'Unique among the live refunds of its payment.' })
  reference?: string;

  @IsObject({ optional, description: 'As the rail defines them.' })
  options?: object;
}

export class CreateRefund extends RefundFields {
  @IsText({ max: 1000, optional })
  reason?: string;
}

export class PaymentQuery extends PageQuery {
  @IsText({ max: MAX_KEY_LENGTH, optional })
  idempotency_key?: string;

  @IsText({ max: MAX_NAME, optional })
  reference?: string;

  @IsText({ max: MAX_NAME, optional })
  customer?: string;

  @IsOneOf(STATUSES, { optional })
  status?: Status;

  @IsOneOf(PAYMENT_KINDS, { optional })
  kind?: (typeof PAYMENT_KINDS)[number];

  @IsTime({ optional, description: 'Created at or after this.' })
  from?: Date;

  @IsTime({ optional, description: 'Created before this.' })
  to?: Date;
}

export class WaitQuery {
  @IsInteger({
    min: 0,
    max: 2 ** 31 - 1,
    optional,
    description: 'Prompts a look-up and, with `Prefer: wait`, waits for a later version than this.',
  })
  after_version?: number;
}
