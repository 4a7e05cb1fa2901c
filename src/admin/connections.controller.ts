import { Body, Controller, Get, Patch, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ConnectionEditor } from '../connections/connection-editor.js';
import { CreateConnection, UpdateConnection } from '../connections/connection-requests.js';
import { clearPause } from '../connections/connection-writes.js';
import { Connection } from '../connections/connection.entity.js';
import { Connections } from '../connections/connections.js';
import type { Outcome, Plan } from '../idempotency/idempotent-route.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import { Merchant } from '../merchants/merchant.entity.js';
import { wakeLane } from '../outbox/outbox-writes.js';
import { Actions } from '../payments/api/actions.js';
import { laneOfConnection } from '../payments/store/operation-writes.js';
import { Database } from '../platform/database/database.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { given, pageOf, PageQuery, type Page } from '../platform/http/page.js';
import { found, Problem } from '../platform/http/problem.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { loadRail } from '../rails/registry.js';
import { ConnectionReader } from './connection-reader.js';
import {
  CHANGED_CONNECTION,
  CONNECTIONS,
  CONNECTION_EXAMPLES,
  CONNECTION_HEALTH,
} from './connection-shapes.js';
import { CredentialCheck } from './credential-check.js';
import { ManualAction } from './manual-action.js';

@ApiTags('Admin: connections')
@Access('viewer')
@Controller('admin')
export class ConnectionsController {
  constructor(
    private readonly actions: Actions,
    private readonly connections: Connections,
    private readonly credentials: CredentialCheck,
    private readonly database: Database,
    private readonly editor: ConnectionEditor,
    private readonly reader: ConnectionReader,
  ) {}

  @Post('merchants/:id/connections')
  @Access('admin')
  @Idempotent({
    operation: 'connections.create',
    request: CreateConnection,
    resource: ConnectionReader,
    key: 'optional',
    status: 201,
  })
  @Documented('adminCreateConnection', 'Connect a merchant to a rail', {
    description: "Each rail's page in the manual lists its `settings`.",
    answer: CHANGED_CONNECTION,
    examples: CONNECTION_EXAMPLES,
    refusals: ['duplicate_name', 'signer_in_use'],
  })
  async create(
    @IdParam('mer') merchantId: string,
    @Body() request: CreateConnection,
  ): Promise<Plan> {
    await loadRail(request.rail);
    return async (manager) => {
      found(await manager.findOneBy(Merchant, { id: merchantId }), 'merchant');
      const body = await this.editor.create(manager, merchantId, request);
      return { ...this.changed(body, request), location: `/admin/connections/${body.id}` };
    };
  }

  @Get('merchants/:id/connections')
  @Documented('adminListMerchantConnections', "List a merchant's connections", {
    answer: CONNECTIONS,
  })
  listOfMerchant(@IdParam('mer') merchantId: string, @ParsedQuery() page: PageQuery) {
    return this.page(merchantId, page);
  }

  @Get('connections')
  @Documented('adminListConnections', 'List connections', { answer: CONNECTIONS })
  list(@ParsedQuery() page: PageQuery) {
    return this.page(undefined, page);
  }

  @Get('connections/:id')
  @Documented('adminGetConnection', 'Read a connection and its health', {
    answer: CONNECTION_HEALTH,
  })
  get(@CurrentCall() { caller }: Call, @IdParam('con') id: string) {
    return this.reader.current(caller, id);
  }

  @Patch('connections/:id')
  @Access('operator')
  @Idempotent({
    operation: 'connections.update',
    request: UpdateConnection,
    resource: ConnectionReader,
    key: 'optional',
    status: 200,
  })
  @Documented('adminUpdateConnection', 'Change, pause or resume a connection', {
    description: 'Only an admin may change `settings`, `limits` or `timezone`.',
    answer: CHANGED_CONNECTION,
    example: { paused: true, reason: 'The provider is down.' },
    refusals: ['provider_unavailable'],
  })
  async update(
    @CurrentCall() { caller }: Call,
    @IdParam('con') id: string,
    @Body() request: UpdateConnection,
  ): Promise<Plan> {
    if (caller.role !== 'admin' && (request.settings ?? request.limits ?? request.timezone)) {
      throw new Problem(
        403,
        'forbidden',
        'An operator may only pause and resume. The rest needs an admin.',
      );
    }
    const { rail } = found(await this.database.manager.findOneBy(Connection, { id }), 'connection');
    await loadRail(rail);
    if (request.settings) await this.credentials.verify(id, request.settings);
    return async (manager) => {
      const body = await this.editor.update(manager, id, request);
      const resumed = request.paused === false;
      const writes = [
        ...(resumed ? [clearPause({ connectionId: id, merchantId: body.merchant_id })] : []),
        ...(resumed || request.settings ? [wakeLane.of({ lane: laneOfConnection(id) })] : []),
      ];
      return { ...this.changed(body, request), writes };
    };
  }

  @Post('connections/:id/recheck')
  @Access('operator')
  @Idempotent({
    operation: 'connections.recheck',
    request: ManualAction,
    resource: ConnectionReader,
    key: 'required',
    status: 200,
  })
  @Documented('adminRecheckConnection', 'Look up all its unknown operations', {
    answer: CHANGED_CONNECTION,
    example: { reason: 'The provider is back.' },
  })
  async recheck(
    @CurrentCall() call: Call,
    @IdParam('con') id: string,
    @Body() { reason }: ManualAction,
  ): Promise<Plan> {
    const connection = await this.connections.get(id);
    const { count, writes } = await this.actions.recheckUnknown(call, connection, reason);
    const body = { ...this.reader.view(connection), rechecked: count };
    return () =>
      Promise.resolve({ resourceId: id, body, writes, secret: true, audit: { rechecked: count } });
  }

  private changed(
    body: { id: string; merchant_id: string },
    request: CreateConnection | UpdateConnection,
  ): Outcome {
    return {
      resourceId: body.id,
      body,
      secret: true,
      audit: { ...request, settings: request.settings && Object.keys(request.settings) },
      afterCommit: () => {
        this.connections.forget(body.merchant_id);
      },
    };
  }

  private async page(merchantId: string | undefined, page: PageQuery): Promise<Page<object>> {
    const query = this.database.manager
      .createQueryBuilder(Connection, 'c')
      .where(given({ merchantId }));
    const { data, next_cursor } = await pageOf(query, page, (row) => this.connections.open(row));
    return { data: (await Promise.all(data)).map((open) => this.reader.view(open)), next_cursor };
  }
}
