import { Injectable } from '@nestjs/common';
import { ArrayOverlap, IsNull } from 'typeorm';
import { EventReader } from '../../events/event-reader.js';
import { eventView, type Event } from '../../events/event.entity.js';
import type { Outcome } from '../../idempotency/idempotent-route.js';
import { enqueue } from '../../outbox/outbox-writes.js';
import { Database } from '../../platform/database/database.js';
import type { Call, Caller } from '../../platform/http/caller.js';
import { pageOf, type Page, type PageQuery } from '../../platform/http/page.js';
import { found, Problem } from '../../platform/http/problem.js';
import { appendTimeline, type Entry } from '../../timeline/timeline.js';
import { attemptView, DeliveryAttempt } from '../delivery-attempt.entity.js';
import { workOn } from '../delivery/delivery-work.js';
import { recover } from '../delivery/recovery-worker.js';
import { Endpoint, EVERY_TYPE } from '../endpoint.entity.js';
import { EndpointReader } from './endpoint-reader.js';
import type { Recover, Replay } from './requests.js';

/** What merchants and operators can see of deliveries, and how they ask for more. */
@Injectable()
export class Deliveries {
  constructor(
    private readonly database: Database,
    private readonly endpoints: EndpointReader,
    private readonly events: EventReader,
  ) {}

  async attemptsOf(caller: Caller, eventId: string, page: PageQuery): Promise<Page<object>> {
    const { merchantId } = await this.events.get(caller, eventId);
    return this.attempts({ eventId, merchantId }, page);
  }

  async failuresAt(caller: Caller, endpointId: string, page: PageQuery): Promise<Page<object>> {
    const { merchantId } = await this.endpoints.get(caller, endpointId);
    return this.attempts({ endpointId, merchantId, delivered: false }, page);
  }

  /** Sends the same event again, whether or not it arrived before. `entries` go in the timeline. */
  async replay(
    { caller, requestId }: Call,
    eventId: string,
    { endpoint_id }: Replay,
    entries: Entry[] = [],
  ): Promise<Outcome> {
    const event = await this.events.get(caller, eventId);
    const { merchantId, paymentId, operationId } = event;
    const endpoints = await (endpoint_id ? this.named(event, endpoint_id) : this.subscribed(event));
    const writes = endpoints.map(({ id }) =>
      enqueue(workOn({ merchantId, endpointId: id, eventId }, 'replay')),
    );
    if (entries.length > 0) {
      const row = { merchantId, paymentId, operationId, requestId, at: new Date(), entries };
      writes.push(appendTimeline.of(row));
    }
    const sentTo = { endpoint_ids: endpoints.map(({ id }) => id) };
    const body = { ...eventView(caller, event), ...sentTo };
    // An event's next action can hold what lets a buyer pay.
    return { resourceId: eventId, body, secret: true, writes, audit: sentTo };
  }

  async recover(caller: Caller, endpointId: string, { since }: Recover): Promise<Outcome> {
    const endpoint = enabled(await this.endpoints.get(caller, endpointId));
    if (since > new Date()) {
      throw Problem.invalid({ field: 'since', detail: 'must not be in the future.' });
    }
    return {
      resourceId: endpointId,
      body: await this.endpoints.view(caller, endpoint),
      secret: true,
      writes: [recover(endpoint, since)],
      audit: { since },
    };
  }

  private attempts(where: Partial<DeliveryAttempt>, page: PageQuery): Promise<Page<object>> {
    const query = this.database.manager.createQueryBuilder(DeliveryAttempt, 'a').where(where);
    return pageOf(query, page, attemptView);
  }

  private async named({ merchantId }: Event, id: string): Promise<Endpoint[]> {
    const endpoint = await this.database.manager.findOneBy(Endpoint, { id, merchantId });
    return [enabled(found(endpoint, 'webhook endpoint'))];
  }

  private async subscribed({ merchantId, type }: Event): Promise<Endpoint[]> {
    const endpoints = await this.database.manager.findBy(Endpoint, {
      merchantId,
      disabledReason: IsNull(),
      eventTypes: ArrayOverlap([type, EVERY_TYPE]),
    });
    if (endpoints.length > 0) return endpoints;
    throw Problem.conflict('no_endpoint', `No enabled webhook endpoint takes ${type} events.`);
  }
}

function enabled(endpoint: Endpoint): Endpoint {
  if (endpoint.disabledReason === null) return endpoint;
  const detail = 'The endpoint is disabled. PATCH it with {"enabled": true} first.';
  throw Problem.conflict('endpoint_disabled', detail);
}
