import { Controller, HttpCode, Param, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import { In } from 'typeorm';
import { Connection } from '../../connections/connection.entity.js';
import { Connections } from '../../connections/connections.js';
import { Access } from '../../merchants/access.guard.js';
import { wake } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import { isStorableText, readBody } from '../../platform/http/json-body.js';
import { found } from '../../platform/http/problem.js';
import { Documented } from '../../platform/reference/documented.js';
import { boolean, object } from '../../platform/reference/shape.js';
import { sha256 } from '../../platform/secrets.js';
import { Operation } from '../operation.entity.js';
import { workOn } from '../store/operation-writes.js';

/** Where a provider's own webhooks arrive. Nothing in one is believed: it only prompts a look-up. */
@ApiTags('Notices')
@Access('public')
@Controller('notices')
export class NoticesController {
  constructor(
    private readonly committer: Committer,
    private readonly connections: Connections,
    private readonly database: Database,
  ) {}

  @Post(':token')
  @HttpCode(200)
  @Documented('receiveNotice', "Take a provider's webhook", {
    description: "This is a connection's `notice_url`. A notice only prompts a look-up.",
    upload: { type: 'application/json', example: {} },
    answer: object<object>({ received: boolean.like(true) }),
    refusals: ['invalid_signature', 'body_too_large'],
  })
  async receive(@Param('token') token: string, @Req() request: Request): Promise<object> {
    const { manager } = this.database;
    const connection = await manager.findOneBy(Connection, { noticeHash: sha256(token) });
    const {
      id: connectionId,
      merchantId,
      rail,
    } = await this.connections.open(found(connection, 'route'));
    const notice = { headers: request.headers, body: await readBody(request) };
    const named = In(rail.readNotice?.(notice).filter(isStorableText) ?? []);
    const operations = await manager.findBy(Operation, [
      { merchantId, connectionId, providerId: named },
      { merchantId, connectionId, id: named },
      { merchantId, connectionId, reference: named },
    ]);
    await this.committer.commit(operations.map((operation) => wake(workOn(operation))));
    return { received: true };
  }
}
