import type { Amount, AmountInput, PageQuery, Time, TimeInput } from './common.js';

export type FinalStatus = 'completed' | 'failed' | 'canceled';
export type Status = 'held' | 'accepted' | 'processing' | 'unknown' | 'confirmed' | FinalStatus;

export type FailureCode =
  | 'declined'
  | 'insufficient_funds'
  | 'card_expired'
  | 'invalid_source'
  | 'suspected_fraud'
  | 'authentication_required'
  | 'provider_limit'
  | 'invalid_amount'
  | 'invalid_destination'
  | 'not_refundable'
  | 'already_used'
  | 'expired'
  | 'reverted'
  | 'rejected_by_provider'
  | 'canceled_at_provider'
  | 'provider_unavailable'
  | 'deadline_exceeded'
  | 'resolved_by_operator';

export interface Failure {
  code: FailureCode;
  detail: string;
  provider_code: string | null;
}

/** What the buyer must do. The rail supplies the fields, and a bridge may have types of its own. */
export type NextAction =
  | { type: 'redirect'; url?: string }
  | { type: 'stripe_sdk'; client_secret?: string }
  | {
      type: 'virtual_account';
      bank_code?: string;
      account_number?: string;
      customer_name?: string;
      due_at?: Time;
    };

/** Money that the provider took back after it had completed. */
export interface Reversal {
  provider_id: string;
  amount: Amount;
  reason: string;
  created_at: Time;
}

/** An object whose fields the connection's rail defines. */
export type RailFields = Record<string, unknown>;

interface OperationFields {
  id: string;
  status: Status;
  /** Higher with each change. */
  version: number;
  livemode: boolean;
  amount: Amount;
  currency: string;
  reference: string | null;
  connection: string;
  settled_amount: Amount | null;
  provider_id: string | null;
  fee: Amount | null;
  fee_currency: string | null;
  details: Record<string, string | number | boolean | null> | null;
  next_action: NextAction | null;
  failure: Failure | null;
  reversals: Reversal[];
  idempotency_key: string | null;
  deadline: Time;
  cancel_requested_at: Time | null;
  created_at: Time;
  updated_at: Time;
  ended_at: Time | null;
}

export interface Payment extends OperationFields {
  kind: 'charge' | 'payout';
  /** On a charge. */
  source?: RailFields | null;
  /** On a payout. */
  destination?: RailFields | null;
  customer: string | null;
  metadata: Record<string, string>;
  refunded_amount: Amount;
  refundable_amount: Amount;
}

export interface Refund extends OperationFields {
  kind: 'refund';
  payment_id: string;
  options: RailFields | null;
  reason: string | null;
  origin: 'merchant' | 'operator' | 'provider';
}

export type Operation = Payment | Refund;

export type NewPayment = {
  amount: AmountInput;
  currency: string;
  /** Your own name for it. One payment holds it, until that has failed or been canceled. */
  reference?: string;
  /** Required once the merchant has several. */
  connection?: string;
  customer?: string;
  metadata?: Record<string, string>;
  /** Nothing is first sent after this. It is part of the request, so a retry needs the same one. */
  deadline?: TimeInput;
} & (
  | { kind?: 'charge'; source?: RailFields; destination?: never }
  | { kind: 'payout'; destination?: RailFields; source?: never }
);

export interface NewRefund {
  amount: AmountInput;
  reason?: string;
  reference?: string;
  options?: RailFields;
}

export interface PaymentQuery extends PageQuery {
  idempotency_key?: string;
  reference?: string;
  customer?: string;
  status?: Status;
  kind?: Payment['kind'];
  from?: TimeInput;
  /** Excluded. */
  to?: TimeInput;
}
