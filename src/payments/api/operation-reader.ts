import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'typeorm';
import type { ResourceReader } from '../../idempotency/idempotent-route.js';
import { hasKey, isRowOf } from '../../idempotency/key-sql.js';
import { wake } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import type { Caller } from '../../platform/http/caller.js';
import { given, pageOf, type Page, type PageQuery } from '../../platform/http/page.js';
import { idFloor } from '../../platform/ids.js';
import { isFinal } from '../machine/statuses.js';
import { viewFor } from '../operation-view.js';
import { Operation } from '../operation.entity.js';
import { OperationStore } from '../store/operation-store.js';
import { workOn } from '../store/operation-writes.js';
import type { PaymentQuery } from './requests.js';
import { Watcher } from './watcher.js';

const PROMPT_GAP_MS = 500;
const END_OF_TIME = new Date(2 ** 48 - 1);

const CREATION = `'payments.create'`;
const MADE_BY_ANYONE = `${hasKey(':key')} AND k.operation = ${CREATION}`;
const MADE_BY_MERCHANT = isRowOf(':key', ':merchantId', CREATION);

@Injectable()
export class OperationReader implements ResourceReader {
  constructor(
    private readonly committer: Committer,
    private readonly database: Database,
    private readonly store: OperationStore,
    private readonly watcher: Watcher,
  ) {}

  current(caller: Caller, id: string): Promise<object> {
    return this.awaited(caller, id, 0);
  }

  async awaited(caller: Caller, id: string, waitMs: number): Promise<object> {
    const { operation } = await this.store.loadFor(caller, id);
    const isReady = ({ status, nextAction, cancelRequestedAt }: Operation) =>
      isFinal(status) || (nextAction !== null && cancelRequestedAt === null);
    return viewFor(caller, await this.watcher.until(operation, isReady, waitMs));
  }

  /** For a caller who knows that something has just happened, such as the buyer coming back. */
  async after(caller: Caller, id: string, version: number, waitMs: number): Promise<object> {
    const { operation, attempts } = await this.store.loadFor(caller, id);
    if (operation.version <= version && attempts.length > 0) {
      // Counted from the last look-up, so that a client that loops cannot hammer the provider.
      const delayMs =
        (operation.progress.heardAt ?? operation.updatedAt.getTime()) + PROMPT_GAP_MS - Date.now();
      await this.committer.commit([wake(workOn(operation), delayMs)]);
    }
    const isLater = (latest: Operation) => latest.version > version;
    return viewFor(caller, await this.watcher.until(operation, isLater, waitMs));
  }

  /** The payments that match, of one merchant or, given null, of all. */
  payments(merchantId: string | null, filters: PaymentQuery): SelectQueryBuilder<Operation> {
    const { idempotency_key: key, reference, customer, status, kind } = filters;
    const { from = new Date(0), to = END_OF_TIME } = filters;
    const query = this.database.manager
      .createQueryBuilder(Operation, 'o')
      .where(given({ reference, customer, status, kind }))
      .andWhere('o.id >= :first AND o.id < :end', {
        first: idFloor('pay', from),
        end: idFloor('pay', to),
      });
    if (merchantId !== null) query.andWhere({ merchantId });
    if (key !== undefined) {
      const made = merchantId === null ? MADE_BY_ANYONE : MADE_BY_MERCHANT;
      query.andWhere(`o.id IN (SELECT resource_id FROM idempotency_keys k WHERE ${made})`, {
        key,
        merchantId,
      });
    }
    return query;
  }

  async refunds(caller: Caller, paymentId: string, page: PageQuery): Promise<Page<object>> {
    const { merchantId } = (await this.store.loadFor(caller, paymentId)).operation;
    const query = this.database.manager
      .createQueryBuilder(Operation, 'o')
      .where({ paymentId, merchantId, kind: 'refund' });
    return pageOf(query, page, (refund) => viewFor(caller, refund));
  }
}
