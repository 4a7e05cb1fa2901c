import { Column, Entity, PrimaryColumn } from 'typeorm';

/**
 * A closed period of one connection's books in one currency.
 *
 * It and the settlements before it together hold every entry that is dated before `until` and whose
 * position is at most `lastPosition`. Both bounds only grow from one settlement to the next, so no
 * entry is in two, and one that commits after its period was closed is in the next.
 */
@Entity('settlements')
export class Settlement {
  @PrimaryColumn('text') id!: string;
  @Column('text') merchantId!: string;
  @Column('text') connectionId!: string;
  @Column('text') connectionName!: string;
  @Column('text') currency!: string;
  /** Copied from the connection, whose own may change. */
  @Column('int') decimals!: number;
  @Column('text') timezone!: string;
  /** Counts from 1 within its connection and currency. */
  @Column('int') number!: number;

  /** The `until` and `lastPosition` of the settlement before. */
  @Column('timestamptz', { nullable: true }) since!: Date | null;
  @Column('bigint') priorPosition!: string;
  @Column('timestamptz') until!: Date;
  @Column('bigint') lastPosition!: string;
  /** None of its lines lies at or before this position, which spares a read of all history. */
  @Column('bigint') scanAfter!: string;
  @Column('bigint') nextScanAfter!: string;

  @Column('numeric') openingBalance!: bigint;
  @Column('numeric') gross!: bigint;
  @Column('numeric') fee!: bigint;
  @Column('int') lineCount!: number;
  @Column('timestamptz') createdAt!: Date;
}

export function closingBalance({ openingBalance, gross, fee }: Settlement): bigint {
  return openingBalance + gross - fee;
}

export function settlementView(settlement: Settlement) {
  return {
    id: settlement.id,
    merchant_id: settlement.merchantId,
    connection: settlement.connectionName,
    connection_id: settlement.connectionId,
    currency: settlement.currency,
    number: settlement.number,
    since: settlement.since,
    until: settlement.until,
    timezone: settlement.timezone,
    opening_balance: settlement.openingBalance.toString(),
    gross: settlement.gross.toString(),
    fee: settlement.fee.toString(),
    net: (settlement.gross - settlement.fee).toString(),
    closing_balance: closingBalance(settlement).toString(),
    line_count: settlement.lineCount,
    created_at: settlement.createdAt,
  };
}
