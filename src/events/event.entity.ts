import { Column, Entity, PrimaryColumn } from 'typeorm';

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

/** The API shows exactly what a webhook carries. */
export function eventView({ body }: Event): object {
  return JSON.parse(body) as object;
}
