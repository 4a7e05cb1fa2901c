import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Failure } from '../rails/failure.js';
import type { Evidence, NextAction } from '../rails/observation.js';
import type { Kind } from '../rails/rail.js';
import type { Progress } from './machine/state.js';
import type { Status } from './machine/statuses.js';

const nullable = { nullable: true };

/** Money that the provider took back, or gave back, after the operation completed. */
export interface Reversal {
  providerId: string;
  amount: string;
  reason: string;
  at: string;
}

/** A payment or a refund: one intent to move money, however many attempts it takes. */
@Entity('operations')
export class Operation {
  @PrimaryColumn('text') id!: string;
  @PrimaryColumn('text') merchantId!: string;
  @Column('text') connectionId!: string;
  @Column('text') connectionName!: string;
  /** Its own id, or for a refund its charge's. */
  @Column('text') paymentId!: string;
  @Column('text') kind!: Kind;
  @Column('text') origin!: 'merchant' | 'operator' | 'provider';
  @Column('text') status!: Status;
  @Column('int') version!: number;
  @Column('boolean') livemode!: boolean;

  @Column('numeric') amount!: bigint;
  @Column('text') currency!: string;
  /** What moved, once it has completed. Only an operator's verdict makes it differ from `amount`. */
  @Column('numeric', nullable) settledAmount!: bigint | null;
  @Column('numeric') refundedAmount!: bigint;
  /** The refunds that are completed or may yet be. */
  @Column('numeric') reservedAmount!: bigint;
  @Column('numeric') reversedAmount!: bigint;
  @Column('numeric', nullable) feeAmount!: bigint | null;
  @Column('text', nullable) feeCurrency!: string | null;

  @Column('text', nullable) idempotencyKey!: string | null;
  @Column('text', nullable) reference!: string | null;
  @Column('text', nullable) customer!: string | null;
  @Column('text', nullable) reason!: string | null;
  @Column('json', nullable) instrument!: object | null;
  @Column('json', nullable) metadata!: Record<string, string> | null;

  @Column('text', nullable) providerId!: string | null;
  @Column('jsonb', nullable) details!: Evidence | null;
  @Column('jsonb', nullable) nextAction!: NextAction | null;
  @Column('jsonb', nullable) failure!: Failure | null;
  @Column('jsonb', nullable) reversals!: Reversal[] | null;

  @Column('jsonb') progress!: Progress;
  /** Held by the one refund of a payment that may be sent, on a rail that takes one at a time. */
  @Column('boolean') refundTurn!: boolean;

  @Column('timestamptz') deadline!: Date;
  @Column('timestamptz', nullable) cancelRequestedAt!: Date | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz') updatedAt!: Date;
  @Column('timestamptz', nullable) endedAt!: Date | null;
}

export function refundableAmount(operation: Operation): bigint {
  if (operation.kind !== 'charge' || operation.settledAmount === null) return 0n;
  const left = operation.settledAmount - operation.reservedAmount - operation.reversedAmount;
  return left > 0n ? left : 0n;
}
