import { setTimeout as sleep } from 'node:timers/promises';
import { Body, Controller, Get, Injectable, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { IsNull, type EntityManager } from 'typeorm';
import {
  NoFields,
  type Outcome,
  type Plan,
  type ResourceReader,
} from '../idempotency/idempotent-route.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import {
  API_KEY,
  API_KEYS,
  CALLER,
  MERCHANT,
  MERCHANTS,
  NEW_API_KEY,
  NEW_MERCHANT,
  NEW_OPERATOR,
  OPERATOR,
  OPERATORS,
} from '../merchants/account-shapes.js';
import { addApiKey, createMerchant, createOperator } from '../merchants/accounts.js';
import { ApiKey, apiKeyView } from '../merchants/api-key.entity.js';
import { Merchant, merchantView } from '../merchants/merchant.entity.js';
import { Operator, operatorView } from '../merchants/operator.entity.js';
import { FRESH_MS } from '../platform/cache-stamp.js';
import { Database } from '../platform/database/database.js';
import {
  CurrentCall,
  OPERATOR_ROLES,
  type Call,
  type Caller,
  type OperatorRole,
} from '../platform/http/caller.js';
import { pageOf, PageQuery } from '../platform/http/page.js';
import { found } from '../platform/http/problem.js';
import { IsOneOf, IsText } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';

export class CreateMerchant {
  @IsText({ max: 255 })
  name!: string;
}

export class CreateOperator extends CreateMerchant {
  @IsOneOf(OPERATOR_ROLES)
  role!: OperatorRole;
}

class RevokeKey {
  @IsText({ max: 1000, optional: true })
  reason?: string;
}

async function accountView(manager: EntityManager, id: string): Promise<object> {
  if (id.startsWith('mer_'))
    return merchantView(found(await manager.findOneBy(Merchant, { id }), 'merchant'));
  if (id.startsWith('opr_'))
    return operatorView(found(await manager.findOneBy(Operator, { id }), 'operator'));
  return apiKeyView(found(await manager.findOneBy(ApiKey, { id }), 'key'));
}

@Injectable()
export class AccountReader implements ResourceReader {
  constructor(private readonly database: Database) {}

  current(_caller: Caller, id: string): Promise<object> {
    return accountView(this.database.manager, id);
  }
}

const creating = { key: 'optional', status: 201, resource: AccountReader } as const;

/** Merchants, operators and their API keys. */
@ApiTags('Admin: accounts')
@Access('admin')
@Controller('admin')
export class AccountsController {
  constructor(private readonly database: Database) {}

  @Get('me')
  @Access('viewer')
  @Documented('adminGetCaller', 'Read who you are', { answer: CALLER })
  me(@CurrentCall() { caller }: Call): Caller {
    return caller;
  }

  @Post('merchants')
  @Idempotent({ ...creating, operation: 'merchants.create', request: CreateMerchant })
  @Documented('adminCreateMerchant', 'Create a merchant', {
    answer: NEW_MERCHANT,
    example: { name: 'Book shop' },
  })
  createMerchant(@Body() { name }: CreateMerchant): Plan {
    return async (manager) => withKey('merchants', await createMerchant(manager, name), { name });
  }

  @Get('merchants')
  @Access('viewer')
  @Documented('adminListMerchants', 'List merchants', { answer: MERCHANTS })
  listMerchants(@ParsedQuery() page: PageQuery) {
    return pageOf(this.database.manager.createQueryBuilder(Merchant, 'm'), page, merchantView);
  }

  @Get('merchants/:id')
  @Access('viewer')
  @Documented('adminGetMerchant', 'Read a merchant', { answer: MERCHANT })
  getMerchant(@IdParam('mer') id: string) {
    return accountView(this.database.manager, id);
  }

  @Post('operators')
  @Idempotent({ ...creating, operation: 'operators.create', request: CreateOperator })
  @Documented('adminCreateOperator', 'Create an operator', {
    answer: NEW_OPERATOR,
    example: { name: 'on-call', role: 'operator' },
  })
  createOperator(@Body() request: CreateOperator): Plan {
    return async (manager) => withKey('operators', await createOperator(manager, request), request);
  }

  @Get('operators')
  @Access('viewer')
  @Documented('adminListOperators', 'List operators', { answer: OPERATORS })
  listOperators(@ParsedQuery() page: PageQuery) {
    return pageOf(this.database.manager.createQueryBuilder(Operator, 'o'), page, operatorView);
  }

  @Get('operators/:id')
  @Access('viewer')
  @Documented('adminGetOperator', 'Read an operator', { answer: OPERATOR })
  getOperator(@IdParam('opr') id: string) {
    return accountView(this.database.manager, id);
  }

  @Get('keys/:id')
  @Documented('adminGetKey', 'Read a key', { answer: API_KEY })
  getKey(@IdParam('key') id: string) {
    return accountView(this.database.manager, id);
  }

  @Post('merchants/:id/keys')
  @Idempotent({ ...creating, operation: 'merchant_keys.create', request: NoFields })
  @Documented('adminCreateMerchantKey', "Add a merchant's key", { answer: NEW_API_KEY })
  addMerchantKey(@IdParam('mer') id: string): Plan {
    return addKey(id);
  }

  @Post('operators/:id/keys')
  @Idempotent({ ...creating, operation: 'operator_keys.create', request: NoFields })
  @Documented('adminCreateOperatorKey', "Add an operator's key", { answer: NEW_API_KEY })
  addOperatorKey(@IdParam('opr') id: string): Plan {
    return addKey(id);
  }

  @Get('merchants/:id/keys')
  @Documented('adminListMerchantKeys', "List a merchant's keys", { answer: API_KEYS })
  listMerchantKeys(@IdParam('mer') id: string, @ParsedQuery() page: PageQuery) {
    return this.listKeys(id, page);
  }

  @Get('operators/:id/keys')
  @Documented('adminListOperatorKeys', "List an operator's keys", { answer: API_KEYS })
  listOperatorKeys(@IdParam('opr') id: string, @ParsedQuery() page: PageQuery) {
    return this.listKeys(id, page);
  }

  @Post('keys/:id/revoke')
  @Idempotent({ ...creating, status: 200, operation: 'keys.revoke', request: RevokeKey })
  @Documented('adminRevokeKey', 'Revoke a key', {
    description: 'It takes a second to answer. By then every process refuses the key.',
    answer: API_KEY,
    example: { reason: 'It was in a log.' },
  })
  revokeKey(@IdParam('key') id: string): Plan {
    return async (manager) => {
      await manager.update(ApiKey, { id, revokedAt: IsNull() }, { revokedAt: new Date() });
      // By the time of the answer, every process has stopped trusting the key.
      return {
        resourceId: id,
        body: await accountView(manager, id),
        afterCommit: () => sleep(FRESH_MS),
      };
    };
  }

  private async listKeys(ownerId: string, page: PageQuery) {
    const { manager } = this.database;
    await accountView(manager, ownerId);
    return pageOf(manager.createQueryBuilder(ApiKey, 'k').where({ ownerId }), page, apiKeyView);
  }
}

function addKey(ownerId: string): Plan {
  return async (manager) => {
    await accountView(manager, ownerId);
    return withKey('keys', await addApiKey(manager, ownerId), { owner_id: ownerId });
  };
}

function withKey(
  collection: string,
  body: { id: string; api_key: string },
  audit: object,
): Outcome {
  return {
    resourceId: body.id,
    body,
    secret: true,
    audit,
    location: `/admin/${collection}/${body.id}`,
  };
}
