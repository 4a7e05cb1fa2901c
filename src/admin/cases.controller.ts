import { Body, Controller, Get, Injectable, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { IsNull, Not, type EntityManager } from 'typeorm';
import { CASE_KINDS, type CaseKind } from '../cases/case-kinds.js';
import { CASE, CASES } from '../cases/case-shape.js';
import { Case, caseView } from '../cases/case.entity.js';
import { isPauseCase } from '../connections/connection-writes.js';
import type { Plan, ResourceReader } from '../idempotency/idempotent-route.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import { Operation } from '../payments/operation.entity.js';
import { concernOf } from '../payments/store/recorder.js';
import { Database } from '../platform/database/database.js';
import { CurrentCall, type Call, type Caller } from '../platform/http/caller.js';
import { given, pageOf, PageQuery } from '../platform/http/page.js';
import { found, Problem } from '../platform/http/problem.js';
import { isId } from '../platform/ids.js';
import { IsId, IsOneOf } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { appendTimeline, manualEntry } from '../timeline/timeline.js';
import { ManualAction } from './manual-action.js';

const optional = true;

class CaseQuery extends PageQuery {
  @IsOneOf(['open', 'closed'], { optional })
  status?: 'open' | 'closed';

  @IsOneOf(CASE_KINDS, { optional })
  kind?: CaseKind;

  @IsId({ prefix: 'mer', optional })
  merchant_id?: string;

  @IsId({ prefix: 'con', optional })
  connection_id?: string;

  @IsId({ prefix: 'pay', optional })
  payment_id?: string;

  @IsOneOf(['newest', 'oldest'], { optional, description: 'Which come first. Default newest.' })
  order?: 'newest' | 'oldest';
}

@Injectable()
export class CaseReader implements ResourceReader {
  constructor(private readonly database: Database) {}

  async current(_caller: Caller, id: string): Promise<object> {
    return caseView(found(await this.database.manager.findOneBy(Case, { id }), 'case'));
  }
}

@ApiTags('Admin: cases')
@Access('viewer')
@Controller('admin/cases')
export class CasesController {
  constructor(
    private readonly database: Database,
    private readonly reader: CaseReader,
  ) {}

  @Get()
  @Documented('adminListCases', 'List cases', { answer: CASES })
  list(@ParsedQuery() filters: CaseQuery) {
    const {
      status,
      kind,
      merchant_id: merchantId,
      connection_id: connectionId,
      payment_id: paymentId,
    } = filters;
    const closedAt = status && (status === 'open' ? IsNull() : Not(IsNull()));
    const query = this.database.manager
      .createQueryBuilder(Case, 'c')
      .where(given({ closedAt, kind, merchantId, connectionId, paymentId }));
    return pageOf(query, filters, caseView);
  }

  @Get(':id')
  @Documented('adminGetCase', 'Read a case', { answer: CASE })
  get(@CurrentCall() { caller }: Call, @IdParam('case') id: string) {
    return this.reader.current(caller, id);
  }

  @Post(':id/close')
  @Access('operator')
  @Idempotent({
    operation: 'cases.close',
    request: ManualAction,
    resource: CaseReader,
    key: 'required',
    status: 200,
  })
  @Documented('adminCloseCase', 'Close a case', {
    answer: CASE,
    example: { reason: 'The merchant has been told.' },
    refusals: ['not_closable'],
  })
  close(
    @CurrentCall() { caller, requestId }: Call,
    @IdParam('case') id: string,
    @Body() { reason }: ManualAction,
  ): Plan {
    return async (manager) => {
      const lock = { mode: 'for_no_key_update' } as const;
      const item = found(await manager.findOne(Case, { where: { id }, lock }), 'case');
      await refuseToStrand(manager, item);
      const closing = { closedAt: new Date(), closedBy: caller.name, closeReason: reason };
      await manager.update(Case, { id }, closing);

      const { merchantId, paymentId, kind, subject } = item;
      const entries = [
        manualEntry(caller, { action: 'close_case', did: `closed its ${kind} case`, reason }),
      ];
      const row = { merchantId, requestId, at: closing.closedAt, entries };
      const writes =
        paymentId === null
          ? []
          : [
              appendTimeline.of({
                ...row,
                paymentId,
                operationId: isId(subject, 'ref') ? subject : paymentId,
              }),
            ];
      return { resourceId: id, body: caseView(Object.assign(item, closing)), writes };
    };
  }
}

/** A case that an operation is waiting on is the only thing that keeps it in anyone's sight. */
async function refuseToStrand(manager: EntityManager, item: Case): Promise<void> {
  const refuse = (detail: string) => Problem.conflict('not_closable', detail);
  if (item.closedAt) throw refuse('It is already closed.');
  if (isPauseCase(item)) throw refuse('It closes when the connection is resumed.');
  const operation = await manager.findOneBy(Operation, {
    id: item.subject,
    merchantId: item.merchantId,
  });
  if (operation && concernOf(operation)?.kind === item.kind) {
    throw refuse(
      `${operation.id} is still ${operation.status}. The case closes when that is settled.`,
    );
  }
}
