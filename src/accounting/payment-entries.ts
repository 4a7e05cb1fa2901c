import { Injectable } from '@nestjs/common';
import type { Posting, PostingSource } from '../ledger/postings.js';
import { Operation } from '../payments/operation.entity.js';
import { Database } from '../platform/database/database.js';
import { found } from '../platform/http/problem.js';

const ENTRIES_A_PAGE = 1_000;

const ENTRIES = `
  SELECT * FROM ledger_entries
  WHERE merchant_id = $2 AND seq > $3 AND source_id = ANY ($1::text || ARRAY(
    SELECT id FROM operations WHERE payment_id = $1 AND merchant_id = $2 AND kind = 'refund'))
  ORDER BY seq LIMIT ${ENTRIES_A_PAGE}`;

@Injectable()
export class PaymentEntries {
  constructor(private readonly database: Database) {}

  /** The ledger entries of a payment and its refunds, oldest first. */
  async of(id: string, cursor = '0') {
    const payment = found(await this.database.manager.findOneBy(Operation, { id }), 'payment');
    const entries = await this.database.query<Posting & PostingSource & { seq: string }>(ENTRIES, [
      id,
      payment.merchantId,
      cursor,
    ]);
    const data = entries.map((entry) => ({
      at: entry.at,
      type: entry.type,
      operation_id: entry.sourceId,
      from: entry.fromAccount,
      to: entry.toAccount,
      amount: entry.amount.toString(),
      currency: entry.currency,
    }));
    return { data, next_cursor: entries[ENTRIES_A_PAGE - 1]?.seq ?? null };
  }
}
