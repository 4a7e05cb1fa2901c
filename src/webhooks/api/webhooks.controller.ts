import { Body, Controller, Delete, Get, Patch, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { EventReader } from '../../events/event-reader.js';
import { NoFields } from '../../idempotency/idempotent-route.js';
import { Idempotent } from '../../idempotency/idempotent.decorator.js';
import { Access } from '../../merchants/access.guard.js';
import { CurrentCall, type Call } from '../../platform/http/caller.js';
import { PageQuery } from '../../platform/http/page.js';
import { IdParam, ParsedQuery } from '../../platform/input/parameters.js';
import { Deliveries } from './deliveries.js';
import { EndpointEditor } from './endpoint-editor.js';
import { EndpointReader } from './endpoint-reader.js';
import { CreateEndpoint, Recover, Replay, UpdateEndpoint } from './requests.js';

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
  create(@CurrentCall() { caller }: Call, @Body() request: CreateEndpoint) {
    return this.editor.create(caller, request);
  }

  @Get('webhook-endpoints')
  list(@CurrentCall() { caller }: Call, @ParsedQuery() page: PageQuery) {
    return this.reader.list(caller, page);
  }

  @Get('webhook-endpoints/:id')
  get(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.reader.current(caller, id);
  }

  @Patch('webhook-endpoints/:id')
  @Idempotent({ ...route, operation: 'endpoints.update', request: UpdateEndpoint })
  update(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @Body() request: UpdateEndpoint,
  ) {
    return this.editor.update(caller, id, request);
  }

  @Delete('webhook-endpoints/:id')
  @Idempotent({ ...route, operation: 'endpoints.delete', request: NoFields })
  delete(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.editor.delete(caller, id);
  }

  @Post('webhook-endpoints/:id/rotate-secret')
  @Idempotent({ ...route, operation: 'endpoints.rotate_secret', request: NoFields })
  rotateSecret(@CurrentCall() { caller }: Call, @IdParam('whe') id: string) {
    return this.editor.rotateSecret(caller, id);
  }

  @Post('webhook-endpoints/:id/recover')
  @Idempotent({ ...route, operation: 'endpoints.recover', request: Recover })
  recover(@CurrentCall() { caller }: Call, @IdParam('whe') id: string, @Body() request: Recover) {
    return this.deliveries.recover(caller, id, request);
  }

  @Get('webhook-endpoints/:id/failures')
  listFailures(
    @CurrentCall() { caller }: Call,
    @IdParam('whe') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.failuresAt(caller, id, page);
  }

  @Get('events/:id/attempts')
  listAttempts(
    @CurrentCall() { caller }: Call,
    @IdParam('evt') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.deliveries.attemptsOf(caller, id, page);
  }

  @Post('events/:id/replay')
  @Idempotent({ ...route, operation: 'events.replay', request: Replay, resource: EventReader })
  replay(@CurrentCall() call: Call, @IdParam('evt') id: string, @Body() request: Replay) {
    return this.deliveries.replay(call, id, request);
  }
}
