import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { ResourceReader } from '../../idempotency/idempotent-route.js';
import { Database } from '../../platform/database/database.js';
import { ownedBy, type Caller } from '../../platform/http/caller.js';
import { given, pageOf, type Page, type PageQuery } from '../../platform/http/page.js';
import { found } from '../../platform/http/problem.js';
import { Endpoint } from '../endpoint.entity.js';
import { Health } from '../health.js';

@Injectable()
export class EndpointReader implements ResourceReader {
  constructor(
    private readonly database: Database,
    private readonly health: Health,
  ) {}

  async get(caller: Caller, id: string): Promise<Endpoint> {
    const endpoint = await this.database.manager.findOneBy(Endpoint, { id, ...ownedBy(caller) });
    return found(endpoint, 'webhook endpoint');
  }

  async current(caller: Caller, id: string): Promise<object> {
    return this.view(caller, await this.get(caller, id));
  }

  async list(caller: Caller, page: PageQuery, merchantId?: string): Promise<Page<object>> {
    const query = this.database.manager
      .createQueryBuilder(Endpoint, 'w')
      .where({ ...given({ merchantId }), ...ownedBy(caller) });
    const { data: endpoints, next_cursor } = await pageOf(query, page, (endpoint) => endpoint);
    // One at a time, so that a long page leaves the pool to payments.
    const data = [];
    for (const endpoint of endpoints) data.push(await this.view(caller, endpoint));
    return { data, next_cursor };
  }

  async view(caller: Caller, endpoint: Endpoint, transaction?: EntityManager) {
    return {
      id: endpoint.id,
      ...(caller.role === 'merchant' ? { url: endpoint.url } : operatorsFields(endpoint)),
      event_types: endpoint.eventTypes,
      enabled: endpoint.disabledReason === null,
      disabled_reason: endpoint.disabledReason,
      previous_secret_expires_at: endpoint.previousSecretExpiresAt,
      health: await this.health.view(endpoint, transaction),
      created_at: endpoint.createdAt,
    };
  }
}

/** The query string is left out, since merchants put tokens there. */
function operatorsFields({ url, merchantId }: Endpoint) {
  const { origin, pathname } = new URL(url);
  return { url: origin + pathname, merchant_id: merchantId };
}
