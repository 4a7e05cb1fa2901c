import { Column, Entity, PrimaryColumn, type EntityManager } from 'typeorm';
import type { EventType } from '../events/event.entity.js';

/** Stands for every type of event, including those of later releases. */
export const EVERY_TYPE = '*';
export type Subscription = EventType | typeof EVERY_TYPE;

/** Someone asked for it, the endpoint answered 410, or it failed for days. */
export type DisabledReason = 'requested' | 'gone' | 'failing';

/** Where a merchant's events are sent. */
@Entity('webhook_endpoints')
export class Endpoint {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') url!: string;
  @Column('text', { array: true }) eventTypes!: Subscription[];
  @Column('text') sealedSecret!: string;
  @Column('text', { nullable: true }) sealedPreviousSecret!: string | null;
  @Column('timestamptz', { nullable: true }) previousSecretExpiresAt!: Date | null;
  /** Null while it is enabled. */
  @Column('text', { nullable: true }) disabledReason!: DisabledReason | null;
  /** When it was last enabled or given a new URL. Earlier failures no longer count against it. */
  @Column('timestamptz') activeSince!: Date;
  @Column('timestamptz') createdAt!: Date;
}

export function lockEndpoint(
  manager: EntityManager,
  where: { id: string; merchantId?: string },
): Promise<Endpoint | null> {
  return manager.findOne(Endpoint, { where, lock: { mode: 'for_no_key_update' } });
}

/** An endpoint has one case, however many of its deliveries fail. */
export function caseOf({ id, merchantId }: Pick<Endpoint, 'id' | 'merchantId'>) {
  return { kind: 'delivery_failed', subject: id, merchantId } as const;
}
