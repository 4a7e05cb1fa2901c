import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Publisher, type NewEvent } from '../../events/publisher.js';
import { Relay } from '../../outbox/relay.js';
import { Config } from '../../platform/config.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import { WriteKind } from '../../platform/database/write.js';
import { Endpoint, EVERY_TYPE } from '../endpoint.entity.js';
import { DELIVERY_TOPIC, laneOfEndpoint } from './delivery-work.js';

const HINT_LIFE_MS = 2_000;
const MAX_HINTED_MERCHANTS = 10_000;

// A disabled endpoint is included. The worker files its delivery as missed, so an event that
// commits just as the endpoint is enabled cannot fall between the two.
const fanOut = new WriteKind<NewEvent>({
  name: 'fan_out',
  columns: { id: 'text', merchantId: 'text', type: 'text' },
  sql: (rows) => `
    INSERT INTO outbox (id, merchant_id, lane, due_at)
    SELECT w.id || '/' || e.id, e.merchant_id, '${DELIVERY_TOPIC}/' || w.id, now()
    FROM ${rows} e JOIN webhook_endpoints w
      ON w.merchant_id = e.merchant_id AND w.event_types && ARRAY[e.type, '${EVERY_TYPE}']`,
});

/** Queues an event for each endpoint that wants it, in the statement that stores the event. */
@Injectable()
export class FanOut implements OnModuleInit {
  /** Only says which lanes to nudge. When it is out of date, the relay's poll finds the work. */
  private readonly lanes = new LRUCache<string, string[]>({
    max: MAX_HINTED_MERCHANTS,
    ttl: HINT_LIFE_MS,
    allowStale: true,
    fetchMethod: async (merchantId) => {
      const query = { select: { id: true }, where: { merchantId } };
      const endpoints = await this.database.manager.find(Endpoint, query);
      return endpoints.map(({ id }) => laneOfEndpoint(id));
    },
  });

  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly database: Database,
    private readonly publisher: Publisher,
    private readonly relay: Relay,
  ) {}

  onModuleInit(): void {
    this.publisher.subscribe((event) => [fanOut.of(event)]);
    if (!this.config.roles.includes('worker')) return;
    this.committer.afterCommit(fanOut, ({ merchantId }) => void this.nudge(merchantId));
  }

  /** Says that a merchant has a new endpoint. */
  forget(merchantId: string): void {
    this.lanes.delete(merchantId);
  }

  private async nudge(merchantId: string): Promise<void> {
    const lanes = await this.lanes.fetch(merchantId).catch(() => undefined);
    for (const lane of lanes ?? []) this.relay.nudge(lane);
  }
}
