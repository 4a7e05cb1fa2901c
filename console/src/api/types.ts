// What the operator API answers, as far as the console reads it. Amounts are in smallest units.

import type { Status } from '../../../src/payments/machine/statuses';

export type { Status };
export type Role = 'viewer' | 'operator' | 'admin';
export type Fields = Record<string, unknown>;

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

/** Whose books an amount is in, which decides its decimals. */
export interface Books {
  currency: string;
  connection_id: string;
}

export interface Account {
  id: string;
  name: string;
  created_at: string;
}

export interface Operator extends Account {
  role: Role;
}

export interface ApiKey {
  id: string;
  last_four: string;
  created_at: string;
  revoked_at: string | null;
}

export interface Operation extends Books {
  id: string;
  kind: 'charge' | 'payout' | 'refund';
  status: Status;
  livemode: boolean;
  amount: string;
  settled_amount: string | null;
  refunded_amount?: string;
  refundable_amount?: string;
  fee: string | null;
  fee_currency: string | null;
  reference: string | null;
  customer?: string | null;
  reason?: string | null;
  origin?: string;
  merchant_id: string;
  provider_id: string | null;
  idempotency_key: string | null;
  source?: Fields | null;
  destination?: Fields | null;
  details: Fields | null;
  metadata?: Fields;
  next_action: Fields | null;
  failure: { code: string; detail: string; provider_code: string | null } | null;
  reversals: { provider_id: string; amount: string; reason: string; created_at: string }[];
  deadline: string;
  cancel_requested_at: string | null;
  created_at: string;
  ended_at: string | null;
}

export interface Match extends Books, Pick<Operation, 'status' | 'amount' | 'reference'> {
  payment_id: string;
  merchant_id: string;
  matched: string;
}

export type Entry = {
  at: string;
  summary: string;
  operation_id: string;
  request_id: string | null;
  attempt_id?: string;
  evidence?: Fields;
} & (
  | { kind: 'acceptance' | 'attempt' | 'observation' }
  | { kind: 'transition'; from: Status; to: Status }
  | { kind: 'webhook'; event_id: string; endpoint_id: string }
  | { kind: 'manual'; actor: string; reason: string }
);

export interface Story extends Page<Entry> {
  payment: Operation;
  next_step: { action: string; at: string } | null;
}

export interface LedgerEntry {
  type: string;
  from: string;
  to: string;
  amount: string;
  currency: string;
}

export interface Case {
  id: string;
  kind: string;
  status: 'open' | 'closed';
  summary: string;
  subject_id: string;
  merchant_id: string;
  connection_id: string | null;
  payment_id: string | null;
  opened_at: string;
  closed_at: string | null;
  closed_by: string | null;
  close_reason: string | null;
}

export interface CaseCount {
  kind: string;
  count: number;
  oldest: string;
}

export interface Limits {
  max_amount?: string;
  approval_above?: string;
  daily_total?: string;
}

export interface Connection extends Account {
  merchant_id: string;
  rail: string;
  livemode: boolean;
  paused: boolean;
  settings: Fields;
  assets: Record<string, number>;
  limits: Record<string, Limits>;
  timezone: string;
  notice_url: string;
}

export interface ConnectionHealth extends Connection {
  counts: Record<Status, number>;
  oldest_open_seconds: number | null;
  chain: Fields | null;
}

export interface Endpoint {
  id: string;
  merchant_id: string;
  url: string;
  event_types: string[];
  enabled: boolean;
  disabled_reason: string | null;
  health: {
    status: 'healthy' | 'failing' | 'disabled';
    last_success_at: string | null;
    failing_since: string | null;
    waiting: number;
    missed: number;
  };
}

export interface DeliveryAttempt {
  event_id: string;
  at: string;
  status: number | null;
  response: string | null;
  error: string | null;
  next_attempt_at: string | null;
}

export interface Balance extends Books {
  balance: string;
  pending_in: string;
  pending_out: string;
}

export interface Adjustment extends Books {
  direction: 'in' | 'out';
  amount: string;
  reason: string;
  actor: string;
  created_at: string;
}

interface Sums {
  gross: string;
  fee: string;
  net: string;
}

export interface Settlement extends Books, Sums {
  id: string;
  number: number;
  since: string | null;
  until: string;
  timezone: string;
  opening_balance: string;
  closing_balance: string;
  line_count: number;
}

export interface SettlementLine extends Sums {
  date: string;
  type: string;
  source_id: string;
  payment_id: string | null;
  reference: string | null;
}

export interface Reconciliation {
  id: string;
  status: 'running' | 'completed' | 'failed';
  connection_id: string;
  source: 'rail' | 'statement';
  from: string;
  to: string;
  progress: {
    stage: string | null;
    records_read: number;
    operations_compared: number;
    look_ups: number;
  };
  discrepancy_count: number;
  reserve: { currency: string; ours: string; theirs: string; result: string }[] | null;
  error: string | null;
  created_at: string;
}

export interface Discrepancy {
  id: string;
  kind: string;
  summary: string;
  payment_id: string | null;
  ours: Fields | null;
  theirs: Fields | null;
  cleared_by: string | null;
}

export interface AuditEntry {
  at: string;
  actor: string;
  action: string;
  resource_id: string;
  reason: string | null;
}

export interface Bucket {
  from: string;
  to: string;
  total: number;
  counts: Record<Status, number>;
}

export interface Backlog {
  at: string;
  unknown_by_age: Partial<Record<string, number>>;
  outbox: { topic: string; scheduled: number; due: number; lag_seconds: number }[];
  connections: { id: string; open: number; unknown: number; faults: number }[];
}
