import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Publisher, type NewEvent } from '../../events/publisher.js';
import { FIRST_DUE_AT } from '../../outbox/leases.js';
import { Relay } from '../../outbox/relay.js';
import { Committer } from '../../platform/database/committer.js';
import { WriteKind } from '../../platform/database/write.js';
import { EVERY_TYPE } from '../endpoint.entity.js';
import { deliveryOf, TARGET, type Target } from './delivery-store.js';
import { DELIVERY_TOPIC, laneOfEndpoint, workOn } from './delivery-work.js';

const MAX_REMEMBERED = 20_000;

interface Fanned extends Pick<NewEvent, 'id' | 'merchantId' | 'type'> {
  lease: string | null;
  event: NewEvent;
}

// A disabled endpoint is included. The worker files its delivery as missed, so an event that
// commits just as the endpoint is enabled cannot fall between the two.
const fanOut = new WriteKind<Fanned, Target>({
  name: 'fan_out',
  role: 'reporter',
  columns: { id: 'text', merchantId: 'text', type: 'text', lease: 'text' },
  sql: (rows) => `
    SELECT e.place, e.id, e.merchant_id, e.lease, w.id AS endpoint_id, ${TARGET} AS report
    FROM ${rows} e JOIN webhook_endpoints w
      ON w.merchant_id = e.merchant_id AND w.event_types && ARRAY[e.type, '${EVERY_TYPE}']`,
  followUp: (_rows, pairs) => `
    INSERT INTO outbox (id, merchant_id, lane, lease, due_at)
    SELECT endpoint_id || '/' || id, merchant_id, '${DELIVERY_TOPIC}/' || endpoint_id, lease,
           ${FIRST_DUE_AT}
    FROM ${pairs}`,
});

/** Queues an event for each endpoint that wants it, in the statement that stores the event. */
@Injectable()
export class FanOut implements OnModuleInit {
  /** Where a merchant's last event of a type went, as a guess at whether there is room for the next. */
  private readonly lastLanes = new LRUCache<string, string[]>({ max: MAX_REMEMBERED });

  constructor(
    private readonly committer: Committer,
    private readonly publisher: Publisher,
    private readonly relay: Relay,
  ) {}

  onModuleInit(): void {
    this.publisher.subscribe((event) => {
      const { id, merchantId, type } = event;
      const lease = this.relay.firstLease(this.lastLanes.get(merchantId + type) ?? []);
      return [fanOut.of({ id, merchantId, type, lease, event })];
    });
    this.committer.afterCommit(fanOut, (fanned, targets) => {
      this.handOver(fanned, targets);
    });
  }

  private handOver({ event, lease }: Fanned, targets: Target[]): void {
    const lanes = targets.map(({ endpointId }) => laneOfEndpoint(endpointId));
    this.lastLanes.set(event.merchantId + event.type, lanes);
    for (const target of targets) {
      const known = deliveryOf(event, target, { arrived: false, missed: false });
      this.relay.takeOver(workOn(known, 'event'), lease, known);
    }
  }
}
