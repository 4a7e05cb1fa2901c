import type { PageQuery, Time } from './common.js';
import type { FinalStatus, Payment, Refund } from './payments.js';

type Happening =
  'held' | 'action_required' | 'unknown' | 'confirmed' | 'unconfirmed' | 'reversed' | FinalStatus;

/** Checking `type` narrows `data`. */
export type PayonceEvent = { id: string; timestamp: Time } & (
  { type: `payment.${Happening}`; data: Payment } | { type: `refund.${Happening}`; data: Refund }
);
export type EventType = PayonceEvent['type'];

export interface EventQuery extends PageQuery {
  type?: EventType;
  /** Its refunds' events are included. */
  payment_id?: string;
}

export interface DeliveryAttempt {
  id: string;
  event_id: string;
  endpoint_id: string;
  trigger: 'event' | 'replay' | 'recovery';
  number: number;
  at: Time;
  duration_ms: number;
  delivered: boolean;
  /** The HTTP status, or null when no answer came. */
  status: number | null;
  response: string | null;
  error: string | null;
  next_attempt_at: Time | null;
}

export interface WebhookEndpoint {
  id: string;
  url: string;
  event_types: (EventType | '*')[];
  enabled: boolean;
  disabled_reason: 'requested' | 'gone' | 'failing' | null;
  previous_secret_expires_at: Time | null;
  health: {
    status: 'healthy' | 'failing' | 'disabled';
    last_success_at: Time | null;
    last_failure_at: Time | null;
    failing_since: Time | null;
    waiting: number;
    missed: number;
  };
  created_at: Time;
}

export interface WebhookEndpointWithSecret extends WebhookEndpoint {
  /** No read shows it again. */
  secret: string;
}

export interface NewWebhookEndpoint {
  url: string;
  /** Every type, unless it is given. */
  event_types?: WebhookEndpoint['event_types'];
}

export interface WebhookEndpointChange extends Partial<NewWebhookEndpoint> {
  enabled?: boolean;
  /** False enables it without sending what it missed. */
  recover?: boolean;
}
