import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Caller } from '../platform/http/caller.js';

const HAPPENINGS = [
  'held',
  'action_required',
  'unknown',
  'confirmed',
  'unconfirmed',
  'completed',
  'failed',
  'canceled',
  'reversed',
] as const;
export type Happening = (typeof HAPPENINGS)[number];
export type EventType = `${'payment' | 'refund'}.${Happening}`;

export const EVENT_TYPES = HAPPENINGS.flatMap((happening): EventType[] => [
  `payment.${happening}`,
  `refund.${happening}`,
]);

/** Something that a merchant should learn. It commits with its transition and never changes. */
@Entity('events')
export class Event {
  @PrimaryColumn('text') id!: string;
  @PrimaryColumn('text') merchantId!: string;
  /** Orders the feed. Only positions below `commit_watermark()` are complete. */
  @Column('bigint') position!: string;
  @Column('text') type!: EventType;
  @Column('text') paymentId!: string;
  @Column('text') operationId!: string;
  /** The JSON text that is signed and sent. */
  @Column('text') body!: string;
}

interface WithNextAction {
  next_action: { type: string } | null;
}

/** A merchant is shown exactly what a webhook carries. */
export function eventView({ role }: Caller, { body }: Event): object {
  const event = JSON.parse(body) as { data: WithNextAction };
  return role === 'merchant' ? event : { ...event, data: withoutBuyersSecret(event.data) };
}

/** A client secret or a redirect's URL lets whoever holds it act as the buyer. An account number does not. */
export function withoutBuyersSecret<View extends WithNextAction>(view: View): View {
  const type = view.next_action?.type;
  return !type || type === 'virtual_account' ? view : { ...view, next_action: { type } };
}
