import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { CaseKind } from './case-kinds.js';

/** A problem that needs an operator. A subject has at most one open case of each kind. */
@Entity('cases')
export class Case {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') kind!: CaseKind;
  /** The id of what has the problem: an operation, a connection, an endpoint. */
  @Column('text') subject!: string;
  @Column('text', { nullable: true }) connectionId!: string | null;
  @Column('text', { nullable: true }) paymentId!: string | null;
  @Column('text') summary!: string;
  @Column('timestamptz') openedAt!: Date;
  @Column('timestamptz', { nullable: true }) closedAt!: Date | null;
  /** The operator's name, or null for a case that closed by itself. */
  @Column('text', { nullable: true }) closedBy!: string | null;
  @Column('text', { nullable: true }) closeReason!: string | null;
}

export function caseView(item: Case) {
  return {
    id: item.id,
    kind: item.kind,
    status: item.closedAt ? ('closed' as const) : ('open' as const),
    summary: item.summary,
    subject_id: item.subject,
    merchant_id: item.merchantId,
    connection_id: item.connectionId,
    payment_id: item.paymentId,
    opened_at: item.openedAt,
    closed_at: item.closedAt,
    closed_by: item.closedBy,
    close_reason: item.closeReason,
  };
}
