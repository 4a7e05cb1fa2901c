import {
  amount,
  anyObject,
  boolean,
  count,
  currency,
  id,
  list,
  mapOf,
  Model,
  object,
  oneOf,
  page,
  Shape,
  signedAmount,
  text,
  time,
  type Fields,
  type ViewOf,
} from '../platform/reference/shape.js';
import { FAILURE_CODES } from '../rails/failure.js';
import type { NextAction } from '../rails/observation.js';
import { STATUSES } from './machine/statuses.js';
import type { operationView } from './operation-view.js';

// One view serves every kind, and leaves undefined the fields of the others.
type View = ViewOf<typeof operationView>;
type Own<Name extends keyof View> = { [Each in Name]: Exclude<View[Each], undefined> };
type OfPayment = Own<'customer' | 'metadata' | 'refunded_amount' | 'refundable_amount'> &
  Pick<View, 'source' | 'destination'>;
type OfRefund = Own<'options' | 'payment_id' | 'reason' | 'origin'>;
type Shared = Omit<View, 'id' | 'kind' | keyof OfPayment | keyof OfRefund>;

export const status = oneOf(STATUSES).like('completed');

const { schema: nextAction } = object<object>({
  type: text().about('`redirect`, `virtual_account` or `stripe_sdk`. A bridge may have its own.'),
});

const SHARED: Fields<Shared> = {
  status: status.about(
    '`completed`, `failed` and `canceled` are final. While it is `unknown`, do not pay again.',
  ),
  version: count.like(3).about('Higher with each change.'),
  livemode: boolean.about('False for the sandbox, test keys and test networks.'),
  amount,
  currency,
  reference: text().orNull().like('order-1042'),
  connection: text('sandbox').about("The connection's name."),
  settled_amount: amount.orNull().like('15000').about('What moved, once it has completed.'),
  provider_id: text().orNull().like('tr_81f3').about("The provider's id, or a transaction hash."),
  fee: signedAmount.orNull().about('In `fee_currency`. Negative where a refund gives a fee back.'),
  fee_currency: currency.orNull(),
  details: anyObject.orNull().about("What the rail tells, such as a card's last four digits."),
  next_action: new Shape<NextAction>({ ...nextAction, additionalProperties: true }, null)
    .orNull()
    .about("What the buyer must do. Its other fields, such as a redirect's `url`, are the rail's."),
  failure: object<NonNullable<View['failure']>>({
    code: oneOf(FAILURE_CODES),
    detail: text(),
    provider_code: text().orNull(),
  }).orNull(),
  reversals: list(
    object<View['reversals'][number]>({
      provider_id: text(),
      amount,
      reason: text(),
      created_at: time,
    }),
  )
    .like([])
    .about('What the provider undid after it had completed. The status stays.'),
  idempotency_key: text().orNull().like('order-1042'),
  deadline: time.like('2027-01-03T09:30:00.000Z').about('Nothing is first sent after this.'),
  cancel_requested_at: time.orNull(),
  created_at: time,
  updated_at: time,
  ended_at: time.orNull().like(time.example).about('When it became final.'),
};

const OF_PAYMENT: Fields<OfPayment> = {
  source: anyObject.orNull().optional().like(null).about('Only a charge has it.'),
  destination: anyObject.orNull().optional().about('Only a payout has it.'),
  customer: text().orNull(),
  metadata: mapOf(text()),
  refunded_amount: amount.like('0').about('The sum of its completed refunds.'),
  refundable_amount: amount.about('What is left, counting refunds that are not yet final.'),
};

const OF_REFUND: Fields<OfRefund> = {
  payment_id: id('pay'),
  reason: text().orNull(),
  origin: oneOf(['merchant', 'operator', 'provider']).about('Who made it.'),
  options: anyObject.orNull(),
};

export const PAYMENT = new Model<object>('Payment', 'One intent to charge or to pay out.', {
  id: id('pay'),
  kind: oneOf(['charge', 'payout']),
  ...SHARED,
  ...OF_PAYMENT,
});

export const REFUND = new Model<object>('Refund', 'One intent to give back some of a charge.', {
  id: id('ref'),
  kind: oneOf(['refund']),
  ...SHARED,
  ...OF_REFUND,
});

function forOperators({ name, fields }: Model<object>): Model<object> {
  return new Model<object>(`Admin${name}`, `A ${name.toLowerCase()}, as operators see it.`, {
    ...fields,
    merchant_id: id('mer'),
    connection_id: id('con'),
  });
}

export const ADMIN_PAYMENT = forOperators(PAYMENT);
export const ADMIN_REFUND = forOperators(REFUND);

export const PAYMENTS = page(PAYMENT);
export const REFUNDS = page(REFUND);
export const ADMIN_PAYMENTS = page(ADMIN_PAYMENT);
export const ADMIN_REFUNDS = page(ADMIN_REFUND);
