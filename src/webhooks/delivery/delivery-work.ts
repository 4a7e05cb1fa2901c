import { laneOf, partsOf, type Work } from '../../outbox/job.js';
import { newId } from '../../platform/ids.js';
import type { Trigger } from '../delivery-attempt.entity.js';

export const DELIVERY_TOPIC = 'webhook';

/** One event on its way to one endpoint. */
export interface DeliveryKey {
  merchantId: string;
  endpointId: string;
  eventId: string;
}

/** A delivery's outbox payload. A new event's has none. */
export interface Progress {
  trigger: Trigger;
  attemptsMade: number;
}

/** Each endpoint has a lane of its own, so a slow one takes up only its own places. */
export function laneOfEndpoint(endpointId: string): string {
  return laneOf(DELIVERY_TOPIC, endpointId);
}

/**
 * The id is `endpoint/event`, so a recovery joins a delivery that is still waiting and makes no
 * second one. A replay is meant to be a second one, and gets an id of its own.
 */
export function workOn({ merchantId, endpointId, eventId }: DeliveryKey, trigger: Trigger): Work {
  const id = `${trigger === 'replay' ? newId('del') : endpointId}/${eventId}`;
  const payload: Progress = { trigger, attemptsMade: 0 };
  return { id, merchantId, lane: laneOfEndpoint(endpointId), payload };
}

export function keyOf({ id, merchantId, lane }: Work): DeliveryKey {
  return { merchantId, endpointId: partsOf(lane).key, eventId: id.slice(id.indexOf('/') + 1) };
}

export function progressOf({ payload }: Work): Progress {
  return (payload as Progress | null) ?? { trigger: 'event', attemptsMade: 0 };
}
