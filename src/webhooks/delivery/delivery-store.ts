import { Injectable } from '@nestjs/common';
import type { NewEvent } from '../../events/publisher.js';
import { Batcher } from '../../platform/batcher.js';
import { Database, prepared } from '../../platform/database/database.js';
import type { Endpoint } from '../endpoint.entity.js';
import type { DeliveryKey } from './delivery-work.js';

/** What an attempt needs to know of its endpoint. */
export interface Target extends Pick<Endpoint, 'url' | 'disabledReason'> {
  endpointId: string;
  /** The secrets that sign now: the current one, and for a while the one before it. */
  sealedSecrets: string[];
}

/** The `Target` of the endpoint `w`, as JSON. */
export const TARGET = `json_build_object(
  'endpointId', w.id, 'url', w.url, 'disabledReason', w.disabled_reason,
  'sealedSecrets', array_remove(ARRAY[w.sealed_secret,
    CASE WHEN w.previous_secret_expires_at > now() THEN w.sealed_previous_secret END], NULL))`;

interface History {
  /** An earlier attempt succeeded. */
  arrived: boolean;
  /** It is filed as missed. */
  missed: boolean;
}

/** All that an attempt needs to know of its event and its endpoint. */
export interface Delivery extends DeliveryKey, Omit<NewEvent, 'id'>, Target, History {}

export function deliveryOf(event: NewEvent, target: Target, history: History): Delivery {
  const { id: eventId, merchantId, type, paymentId, operationId, body } = event;
  return { eventId, merchantId, type, paymentId, operationId, body, ...target, ...history };
}

const LOAD = prepared(`
  SELECT k.place::int, e.id, e.merchant_id, e.type, e.payment_id, e.operation_id, e.body,
         ${TARGET} AS target,
         (SELECT bool_or(a.delivered AND a.endpoint_id = k.endpoint_id) FROM delivery_attempts a
          WHERE (a.event_id, a.merchant_id) = (k.event_id, k.merchant_id)) IS TRUE AS arrived,
         (SELECT true FROM missed_deliveries m
          WHERE (m.endpoint_id, m.merchant_id, m.event_id) = (w.id, w.merchant_id, e.id))
           IS TRUE AS missed
  FROM unnest($1::text[], $2::text[], $3::text[])
    WITH ORDINALITY k(merchant_id, endpoint_id, event_id, place)
  JOIN events e ON (e.id, e.merchant_id) = (k.event_id, k.merchant_id)
  JOIN webhook_endpoints w ON (w.id, w.merchant_id) = (k.endpoint_id, k.merchant_id)`);

type Row = NewEvent & History & { place: number; target: Target };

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
    const rows = await this.database.query<Row>(LOAD, [
      keys.map(({ merchantId }) => merchantId),
      keys.map(({ endpointId }) => endpointId),
      keys.map(({ eventId }) => eventId),
    ]);
    const byPlace = new Map(rows.map((row) => [row.place, row]));
    return keys.map((_key, index) => {
      const row = byPlace.get(index + 1);
      return row && deliveryOf(row, row.target, { arrived: row.arrived, missed: row.missed });
    });
  }
}
