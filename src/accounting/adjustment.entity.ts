import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Money that entered or left a connection by no operation: funding, a provider's payout, a correction. */
@Entity('adjustments')
export class Adjustment {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') connectionId!: string;
  @Column('text') direction!: 'in' | 'out';
  @Column('numeric') amount!: bigint;
  @Column('text') currency!: string;
  @Column('text') reason!: string;
  @Column('text') actor!: string;
  @Column('timestamptz') createdAt!: Date;
}

export function adjustmentView(adjustment: Adjustment) {
  return {
    id: adjustment.id,
    merchant_id: adjustment.merchantId,
    connection_id: adjustment.connectionId,
    direction: adjustment.direction,
    amount: adjustment.amount.toString(),
    currency: adjustment.currency,
    reason: adjustment.reason,
    actor: adjustment.actor,
    created_at: adjustment.createdAt,
  };
}
