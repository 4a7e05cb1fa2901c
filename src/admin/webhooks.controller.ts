import { Body, Controller, Get, Patch, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { EventQuery } from '../events/event-query.js';
import { EventReader } from '../events/event-reader.js';
import { EVENT, EVENTS, REPLAYED_EVENT } from '../events/event-shapes.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import { OperationStore } from '../payments/store/operation-store.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { PageQuery } from '../platform/http/page.js';
import { IsBoolean, IsId } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { manualEntry } from '../timeline/timeline.js';
import { Deliveries } from '../webhooks/api/deliveries.js';
import { EndpointEditor } from '../webhooks/api/endpoint-editor.js';
import { EndpointReader } from '../webhooks/api/endpoint-reader.js';
import { Recover, Replay } from '../webhooks/api/requests.js';
import {
  ADMIN_ENDPOINT,
  ADMIN_ENDPOINTS,
  DELIVERY_ATTEMPTS,
} from '../webhooks/api/webhook-shapes.js';
import { IsReason, ManualAction } from './manual-action.js';

class EndpointQuery extends PageQuery {
  @IsId({ prefix: 'mer', optional: true })
  merchant_id?: string;
}

/** An operator can turn an endpoint on and off. Only its merchant can point it elsewhere. */
class SwitchEndpoint extends ManualAction {
  @IsBoolean()
  enabled!: boolean;
}

class ManualRecover extends Recover {
  @IsReason()
  reason!: string;
}

class ManualReplay extends Replay {
  @IsReason()
  reason!: string;
}

const route = { key: 'required', resource: EndpointReader, status: 200 } as const;

@ApiTags('Admin: webhooks')
@Access('viewer')
@Controller('admin')
export class AdminWebhooksController {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly editor: EndpointEditor,
    private readonly endpoints: EndpointReader,
    private readonly events: EventReader,
    private readonly store: OperationStore,
  ) {}

  @Get('payments/:id/events')
  @Documented('adminListEvents', "List a payment's events", { answer: EVENTS })
  async listEvents(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() query: EventQuery,
  ) {
    await this.store.loadFor(caller, id);
    return this.events.list(caller, { ...query, payment_id: id });
  }

  @Get('events/:id')
  @Documented('adminGetEvent', 'Read an event', { answer: EVENT })
  getEvent(@CurrentCall() { caller }: Call, @IdParam('evt') id: string) {
    return this.events.current(caller, id);
  }

  @Get('events/:id/attempts')
  @Documented('adminListEventAttempts', "List an event's attempts", { answer: DELIVERY_ATTEMPTS })
  listAttempts(
    @CurrentCall() { caller }: Call,
    @IdParam('evt') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.attemptsOf(caller, id, page);
  }

  @Post('events/:id/replay')
  @Access('operator')
  @Idempotent({
    ...route,
    operation: 'events.replay',
    request: ManualReplay,
    resource: EventReader,
  })
  @Documented('adminReplayEvent', 'Send an event again', {
    answer: REPLAYED_EVENT,
    example: { reason: 'The merchant lost it.' },
    refusals: ['no_endpoint', 'endpoint_disabled'],
  })
  replay(@CurrentCall() call: Call, @IdParam('evt') id: string, @Body() request: ManualReplay) {
    const action = { action: 'replay', did: `replayed ${id}`, reason: request.reason };
    return this.deliveries.replay(call, id, request, [manualEntry(call.caller, action)]);
  }

  @Get('webhook-endpoints')
  @Documented('adminListWebhookEndpoints', 'List endpoints', { answer: ADMIN_ENDPOINTS })
  listEndpoints(@CurrentCall() { caller }: Call, @ParsedQuery() query: EndpointQuery) {
    return this.endpoints.list(caller, query, query.merchant_id);
  }

  @Get('webhook-endpoints/:id')
  @Documented('adminGetWebhookEndpoint', 'Read an endpoint', { answer: ADMIN_ENDPOINT })
  getEndpoint(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.endpoints.current(caller, id);
  }

  @Get('webhook-endpoints/:id/failures')
  @Documented('adminListWebhookFailures', "List an endpoint's failed attempts", {
    answer: DELIVERY_ATTEMPTS,
  })
  listFailures(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.failuresAt(caller, id, page);
  }

  @Patch('webhook-endpoints/:id')
  @Access('operator')
  @Idempotent({ ...route, operation: 'endpoints.update', request: SwitchEndpoint, key: 'optional' })
  @Documented('adminSwitchWebhookEndpoint', 'Enable or disable an endpoint', {
    answer: ADMIN_ENDPOINT,
    example: { enabled: true, reason: 'The shop is back.' },
  })
  switch(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @Body() { enabled }: SwitchEndpoint,
  ) {
    return this.editor.update(caller, id, { enabled });
  }

  @Post('webhook-endpoints/:id/recover')
  @Access('operator')
  @Idempotent({ ...route, operation: 'endpoints.recover', request: ManualRecover })
  @Documented('adminRecoverWebhookEndpoint', 'Send an endpoint what it missed', {
    answer: ADMIN_ENDPOINT,
    example: { since: '2027-01-02T00:00:00Z', reason: 'The shop is back.' },
    refusals: ['endpoint_disabled'],
  })
  recover(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @Body() request: ManualRecover,
  ) {
    return this.deliveries.recover(caller, id, request);
  }
}
