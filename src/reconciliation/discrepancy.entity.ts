import { Column, Entity, PrimaryColumn } from 'typeorm';

export const DISCREPANCY_KINDS = [
  'missing_at_rail',
  'missing_here',
  'amount_mismatch',
  'status_mismatch',
  'duplicate_at_rail',
  'balance_mismatch',
] as const;
export type DiscrepancyKind = (typeof DISCREPANCY_KINDS)[number];

const nullable = { nullable: true };

/** A difference, as one run saw it. */
@Entity('discrepancies')
export class Discrepancy {
  @PrimaryColumn('text') id!: string;
  @Column('text') reconciliationId!: string;
  @Column('text') connectionId!: string;
  @Column('text') kind!: DiscrepancyKind;
  /** The subject of its case, which is the same whichever run sees it. */
  @Column('text') subject!: string;
  /** Tells the same difference, seen again, from a new one about the same subject. */
  @Column('text') signature!: string;
  @Column('text', nullable) paymentId!: string | null;
  @Column('text', nullable) operationId!: string | null;
  @Column('text', nullable) providerId!: string | null;
  @Column('json', nullable) ours!: object | null;
  @Column('json', nullable) theirs!: object | null;
  @Column('text') summary!: string;
  /** A run whose period holds this time sees it again, if it is still there. Null for a balance. */
  @Column('timestamptz', nullable) at!: Date | null;
  /** The later run that found it gone. */
  @Column('text', nullable) clearedBy!: string | null;
}

export type Finding = Omit<Discrepancy, 'id' | 'reconciliationId' | 'connectionId' | 'clearedBy'>;

export function discrepancyView(discrepancy: Discrepancy) {
  const { id, kind, summary, paymentId, operationId, providerId, ours, theirs } = discrepancy;
  return {
    id,
    kind,
    summary,
    payment_id: paymentId,
    refund_id: operationId === paymentId ? null : operationId,
    provider_id: providerId,
    ours,
    theirs,
    cleared_by: discrepancy.clearedBy,
  };
}
