import { Injectable } from '@nestjs/common';
import type { Event } from '../../events/event.entity.js';
import { Batcher } from '../../platform/batcher.js';
import { Database, prepared } from '../../platform/database/database.js';
import type { Endpoint } from '../endpoint.entity.js';
import type { DeliveryKey } from './delivery-work.js';

/** All that an attempt needs to know of its event and its endpoint. */
export interface Delivery
  extends
    DeliveryKey,
    Pick<Event, 'type' | 'paymentId' | 'operationId' | 'body'>,
    Omit<Endpoint, 'id' | 'eventTypes' | 'createdAt'> {
  /** An earlier attempt succeeded. */
  arrived: boolean;
  /** It is filed as missed. */
  missed: boolean;
}

const LOAD = prepared(`
  SELECT k.*, e.type, e.payment_id, e.operation_id, e.body,
         w.url, w.disabled_reason, w.active_since,
         w.sealed_secret, w.sealed_previous_secret, w.previous_secret_expires_at,
         (SELECT bool_or(a.delivered AND a.endpoint_id = k.endpoint_id) FROM delivery_attempts a
          WHERE (a.event_id, a.merchant_id) = (k.event_id, k.merchant_id)) IS TRUE AS arrived,
         (SELECT true FROM missed_deliveries m
          WHERE (m.endpoint_id, m.merchant_id, m.event_id) = (w.id, w.merchant_id, e.id))
           IS TRUE AS missed
  FROM unnest($1::text[], $2::text[], $3::text[])
    WITH ORDINALITY k(merchant_id, endpoint_id, event_id, place)
  JOIN events e ON (e.id, e.merchant_id) = (k.event_id, k.merchant_id)
  JOIN webhook_endpoints w ON (w.id, w.merchant_id) = (k.endpoint_id, k.merchant_id)`);

/** The endpoint is read afresh for each attempt, so a change to it holds in every process at once. */
@Injectable()
export class DeliveryStore {
  private readonly loads = new Batcher((keys: DeliveryKey[]) => this.loadAll(keys));

  constructor(private readonly database: Database) {}

  /** Undefined once the endpoint has been deleted. */
  load(key: DeliveryKey): Promise<Delivery | undefined> {
    return this.loads.submit(key);
  }

  private async loadAll(keys: DeliveryKey[]): Promise<(Delivery | undefined)[]> {
    const rows = await this.database.query<Delivery & { place: string }>(LOAD, [
      keys.map(({ merchantId }) => merchantId),
      keys.map(({ endpointId }) => endpointId),
      keys.map(({ eventId }) => eventId),
    ]);
    const byPlace = new Map(rows.map((row) => [Number(row.place), row]));
    return keys.map((_key, index) => byPlace.get(index + 1));
  }
}
