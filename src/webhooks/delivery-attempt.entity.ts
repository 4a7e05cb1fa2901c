import { Column, Entity, PrimaryColumn } from 'typeorm';
import { timeOf } from '../platform/ids.js';

/** The status by which an endpoint asks for nothing more to be sent. */
export const GONE = 410;

/** What set a delivery off. */
export type Trigger = 'event' | 'replay' | 'recovery';

/** One try at handing an event to an endpoint. Its id carries the time at which it began. */
@Entity('delivery_attempts')
export class DeliveryAttempt {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') eventId!: string;
  @Column('text') endpointId!: string;
  @Column('text') trigger!: Trigger;
  /** Counts from 1 for each trigger. */
  @Column('int') number!: number;
  @Column('boolean') delivered!: boolean;
  @Column('int') durationMs!: number;
  /** The HTTP status, or null when no answer came. */
  @Column('int', { nullable: true }) status!: number | null;
  /** The start of the answer's body. */
  @Column('text', { nullable: true }) response!: string | null;
  /** Why no answer came. */
  @Column('text', { nullable: true }) error!: string | null;
  @Column('timestamptz', { nullable: true }) nextAttemptAt!: Date | null;
}

export function attemptView(attempt: DeliveryAttempt) {
  return {
    id: attempt.id,
    event_id: attempt.eventId,
    endpoint_id: attempt.endpointId,
    trigger: attempt.trigger,
    number: attempt.number,
    at: timeOf(attempt.id),
    duration_ms: attempt.durationMs,
    delivered: attempt.delivered,
    status: attempt.status,
    response: attempt.response,
    error: attempt.error,
    next_attempt_at: attempt.nextAttemptAt,
  };
}
