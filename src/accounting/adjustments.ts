import { Injectable } from '@nestjs/common';
import { Connections } from '../connections/connections.js';
import { requireCurrency } from '../connections/limits.js';
import type { Outcome, ResourceReader } from '../idempotency/idempotent-route.js';
import { post } from '../ledger/postings.js';
import { Database } from '../platform/database/database.js';
import { WriteKind, type Write } from '../platform/database/write.js';
import type { Caller } from '../platform/http/caller.js';
import { given, pageOf, type Page } from '../platform/http/page.js';
import { found } from '../platform/http/problem.js';
import { newId, timeOf } from '../platform/ids.js';
import { Adjustment, adjustmentView } from './adjustment.entity.js';
import type { BooksQuery } from './requests.js';

type Asked = Omit<Adjustment, 'id' | 'merchantId' | 'createdAt'>;

const insertAdjustment = WriteKind.insert<Adjustment>('adjustments', {
  id: 'text',
  merchantId: 'text',
  connectionId: 'text',
  direction: 'text',
  amount: 'numeric',
  currency: 'text',
  reason: 'text',
  actor: 'text',
  createdAt: 'timestamptz',
});

/** An adjustment changes the books and nothing else: it sends no money. */
@Injectable()
export class Adjustments implements ResourceReader {
  constructor(
    private readonly connections: Connections,
    private readonly database: Database,
  ) {}

  async make(asked: Asked): Promise<Outcome> {
    const connection = await this.connections.get(asked.connectionId);
    requireCurrency(connection, asked.currency);
    const id = newId('adj');
    const adjustment = { ...asked, id, merchantId: connection.merchantId, createdAt: timeOf(id) };
    const body = adjustmentView(adjustment);
    const { connection_id, direction, amount, currency } = body;
    return {
      resourceId: id,
      body,
      location: `/admin/adjustments/${id}`,
      writes: [insertAdjustment.of(adjustment), postingOf(adjustment)],
      audit: { connection_id, direction, amount, currency },
    };
  }

  async current(_caller: Caller, id: string): Promise<object> {
    const adjustment = await this.database.manager.findOneBy(Adjustment, { id });
    return adjustmentView(found(adjustment, 'adjustment'));
  }

  list(merchantId: string | undefined, filters: BooksQuery): Promise<Page<object>> {
    const { connection_id: connectionId, currency } = filters;
    const query = this.database.manager
      .createQueryBuilder(Adjustment, 'a')
      .where(given({ merchantId, connectionId, currency }));
    return pageOf(query, filters, adjustmentView);
  }
}

function postingOf(adjustment: Adjustment): Write {
  const { id, merchantId, connectionId, direction, amount, currency, createdAt } = adjustment;
  const [fromAccount, toAccount] =
    direction === 'in'
      ? (['adjustments', 'balance'] as const)
      : (['balance', 'adjustments'] as const);
  return post(
    { merchantId, connectionId, sourceId: id, at: createdAt },
    { type: 'adjustment', fromAccount, toAccount, amount, currency },
  );
}
