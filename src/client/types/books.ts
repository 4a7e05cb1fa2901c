import type { Amount, PageQuery, Time } from './common.js';

export interface Balance {
  connection: string;
  connection_id: string;
  currency: string;
  balance: Amount;
  pending_in: Amount;
  pending_out: Amount;
}

export interface Settlement {
  id: string;
  merchant_id: string;
  connection: string;
  connection_id: string;
  currency: string;
  number: number;
  since: Time | null;
  until: Time;
  timezone: string;
  opening_balance: Amount;
  gross: Amount;
  fee: Amount;
  net: Amount;
  closing_balance: Amount;
  line_count: number;
  created_at: Time;
}

export interface SettlementLine {
  /** The day in the connection's time zone. */
  date: string;
  at: Time;
  type: 'charge' | 'refund' | 'payout' | 'fee' | 'reversal' | 'adjustment';
  source_id: string;
  payment_id: string | null;
  reference: string | null;
  provider_id: string | null;
  /** Negative when money left. */
  gross: Amount;
  fee: Amount;
  net: Amount;
}

export interface SettlementWithLines extends Settlement {
  lines: SettlementLine[];
}

export interface SettlementQuery extends PageQuery {
  connection_id?: string;
  currency?: string;
}
