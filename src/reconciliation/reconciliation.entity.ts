import { Column, Entity, PrimaryColumn } from 'typeorm';

export const RUN_STATUSES = ['running', 'completed', 'failed'] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** The stages of a run, in order, for each source of the other side's records. */
export const STAGES = {
  rail: [
    'listing',
    'matching',
    'comparing',
    'inquiring',
    'awaiting_look_ups',
    'listing_again',
    'matching_again',
    'confirming',
    'checking_reserve',
    'closing_cases',
    'tidying',
  ],
  statement: ['matching', 'comparing', 'confirming', 'closing_cases', 'tidying'],
} as const;
export type Source = keyof typeof STAGES;
export type Stage = (typeof STAGES)[Source][number];

/** A stretch of time in epoch ms, its end excluded. */
export type Window = [from: number, to: number];

/** The reserve check of one currency. */
export interface Reserve {
  currency: string;
  ours: string;
  theirs: string;
  /** `inconclusive`: they differ by no more than the operations in flight could explain. */
  result: 'agrees' | 'differs' | 'inconclusive';
}

/** All that a run needs to go on from where it is. It commits with the work of each step. */
export interface Progress {
  stage: Stage;
  /** The stage's own place in its work. */
  cursor?: string;
  /** Steps taken in this stage. */
  steps: number;
  /** What is left to list. */
  windows: Window[];
  /** An earlier cursor of the rail's. If it comes again, the list goes round in a circle. */
  landmark?: string;
  /** Failures of the rail in a row, and the wait after the last. */
  setbacks?: { count: number; waitMs: number };
  records: number;
  compared: number;
  lookUps: number;
  feesNotBooked: number;
  discrepancies: number;
  reserve?: { since: number; results: Reserve[] };
}

/** One comparison of a connection's operations with the other side's records. */
@Entity('reconciliations')
export class Reconciliation {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') connectionId!: string;
  @Column('text') source!: Source;
  @Column('boolean') daily!: boolean;
  /** Set for a statement that covers one currency only. */
  @Column('text', { nullable: true }) currency!: string | null;
  @Column('timestamptz') periodFrom!: Date;
  @Column('timestamptz') periodTo!: Date;
  @Column('text') status!: RunStatus;
  @Column('jsonb') progress!: Progress;
  @Column('text', { nullable: true }) error!: string | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) endedAt!: Date | null;
}

export function covers({ periodFrom, periodTo }: Reconciliation, time: Date | null): boolean {
  return time !== null && time >= periodFrom && time < periodTo;
}

export function reconciliationView(run: Reconciliation) {
  const { stage, records, compared, lookUps, feesNotBooked, discrepancies, reserve } = run.progress;
  return {
    id: run.id,
    status: run.status,
    merchant_id: run.merchantId,
    connection_id: run.connectionId,
    source: run.source,
    daily: run.daily,
    from: run.periodFrom,
    to: run.periodTo,
    currency: run.currency,
    progress: {
      stage: run.status === 'running' ? stage : null,
      records_read: records,
      operations_compared: compared,
      look_ups: lookUps,
    },
    discrepancy_count: discrepancies,
    fees_not_booked: feesNotBooked,
    reserve: reserve?.results ?? null,
    error: run.error,
    created_at: run.createdAt,
    ended_at: run.endedAt,
  };
}
