import { Body, Controller, Delete, Get, Patch, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { EventReader } from '../../events/event-reader.js';
import { REPLAYED_EVENT } from '../../events/event-shapes.js';
import { NoFields } from '../../idempotency/idempotent-route.js';
import { Idempotent } from '../../idempotency/idempotent.decorator.js';
import { Access } from '../../merchants/access.guard.js';
import { CurrentCall, type Call } from '../../platform/http/caller.js';
import { PageQuery } from '../../platform/http/page.js';
import { IdParam, ParsedQuery } from '../../platform/input/parameters.js';
import { Documented } from '../../platform/reference/documented.js';
import { Deliveries } from './deliveries.js';
import { EndpointEditor } from './endpoint-editor.js';
import { EndpointReader } from './endpoint-reader.js';
import { CreateEndpoint, Recover, Replay, UpdateEndpoint } from './requests.js';
import {
  DELETED_ENDPOINT,
  DELIVERY_ATTEMPTS,
  ENDPOINT,
  ENDPOINTS,
  ENDPOINT_WITH_SECRET,
} from './webhook-shapes.js';

const route = { key: 'optional', resource: EndpointReader, status: 200 } as const;

@ApiTags('Webhooks')
@Access('merchant')
@Controller()
export class WebhooksController {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly editor: EndpointEditor,
    private readonly reader: EndpointReader,
  ) {}

  @Post('webhook-endpoints')
  @Idempotent({ ...route, operation: 'endpoints.create', request: CreateEndpoint, status: 201 })
  @Documented('createWebhookEndpoint', 'Add an endpoint', {
    answer: ENDPOINT_WITH_SECRET,
    example: { url: 'https://shop.example/webhooks' },
    refusals: ['limit_exceeded', 'not_found'],
  })
  create(@CurrentCall() { caller }: Call, @Body() request: CreateEndpoint) {
    return this.editor.create(caller, request);
  }

  @Get('webhook-endpoints')
  @Documented('listWebhookEndpoints', 'List endpoints', { answer: ENDPOINTS })
  list(@CurrentCall() { caller }: Call, @ParsedQuery() page: PageQuery) {
    return this.reader.list(caller, page);
  }

  @Get('webhook-endpoints/:id')
  @Documented('getWebhookEndpoint', 'Read an endpoint', { answer: ENDPOINT })
  get(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.reader.current(caller, id);
  }

  @Patch('webhook-endpoints/:id')
  @Idempotent({ ...route, operation: 'endpoints.update', request: UpdateEndpoint })
  @Documented('updateWebhookEndpoint', 'Change, enable or disable an endpoint', {
    answer: ENDPOINT,
    example: { enabled: true },
  })
  update(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @Body() request: UpdateEndpoint,
  ) {
    return this.editor.update(caller, id, request);
  }

  @Delete('webhook-endpoints/:id')
  @Idempotent({ ...route, operation: 'endpoints.delete', request: NoFields })
  @Documented('deleteWebhookEndpoint', 'Delete an endpoint', { answer: DELETED_ENDPOINT })
  delete(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.editor.delete(caller, id);
  }

  @Post('webhook-endpoints/:id/rotate-secret')
  @Idempotent({ ...route, operation: 'endpoints.rotate_secret', request: NoFields })
  @Documented('rotateWebhookSecret', "Replace an endpoint's secret", {
    description: 'The new secret and the one before both sign for 24 hours.',
    answer: ENDPOINT_WITH_SECRET,
  })
  rotateSecret(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.editor.rotateSecret(caller, id);
  }

  @Post('webhook-endpoints/:id/recover')
  @Idempotent({ ...route, operation: 'endpoints.recover', request: Recover })
  @Documented('recoverWebhookEndpoint', 'Send an endpoint what it missed', {
    answer: ENDPOINT,
    example: { since: '2027-01-02T00:00:00Z' },
    refusals: ['endpoint_disabled'],
  })
  recover(@CurrentCall() { caller }: Call, @IdParam('whe') id: string, @Body() request: Recover) {
    return this.deliveries.recover(caller, id, request);
  }

  @Get('webhook-endpoints/:id/failures')
  @Documented('listWebhookFailures', "List an endpoint's failed attempts", {
    answer: DELIVERY_ATTEMPTS,
  })
  listFailures(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.failuresAt(caller, id, page);
  }

  @Get('events/:id/attempts')
  @Documented('listEventAttempts', "List an event's attempts", { answer: DELIVERY_ATTEMPTS })
  listAttempts(
    @CurrentCall() { caller }: Call,
    @IdParam('evt') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.attemptsOf(caller, id, page);
  }

  @Post('events/:id/replay')
  @Idempotent({ ...route, operation: 'events.replay', request: Replay, resource: EventReader })
  @Documented('replayEvent', 'Send an event again', {
    answer: REPLAYED_EVENT,
    example: {},
    refusals: ['no_endpoint', 'endpoint_disabled'],
  })
  replay(@CurrentCall() call: Call, @IdParam('evt') id: string, @Body() request: Replay) {
    return this.deliveries.replay(call, id, request);
  }
}
