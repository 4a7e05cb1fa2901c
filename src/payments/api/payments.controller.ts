import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import { NoFields, type Plan } from '../../idempotency/idempotent-route.js';
import { Idempotent } from '../../idempotency/idempotent.decorator.js';
import { Access } from '../../merchants/access.guard.js';
import { callerOf, CurrentCall, type Call } from '../../platform/http/caller.js';
import { pageOf, PageQuery, type Page } from '../../platform/http/page.js';
import { preferredWaitMs } from '../../platform/http/prefer.js';
import { IdParam, ParsedQuery } from '../../platform/input/parameters.js';
import { operationView } from '../operation-view.js';
import { Acceptance } from './acceptance.js';
import { Actions } from './actions.js';
import { OperationReader } from './operation-reader.js';
import {
  CreatePayment,
  CreateRefund,
  essenceOfPayment,
  PaymentQuery,
  WaitQuery,
} from './requests.js';

const keyed = { key: 'required', resource: OperationReader } as const;

@ApiTags('Payments')
@Access('merchant')
@Controller()
export class PaymentsController {
  constructor(
    private readonly acceptance: Acceptance,
    private readonly actions: Actions,
    private readonly reader: OperationReader,
  ) {}

  @Post('payments')
  @Idempotent({
    ...keyed,
    operation: 'payments.create',
    request: CreatePayment,
    essence: essenceOfPayment,
    status: 201,
  })
  create(@CurrentCall() call: Call, @Body() request: CreatePayment): Promise<Plan> {
    return this.acceptance.payment(call, request);
  }

  @Get('payments')
  list(@CurrentCall() { caller }: Call, @ParsedQuery() query: PaymentQuery): Promise<Page<object>> {
    return pageOf(this.reader.payments(caller.id, query), query, operationView);
  }

  @Get('payments/:id')
  get(
    @Req() request: Request,
    @IdParam('pay') id: string,
    @ParsedQuery() query: WaitQuery,
  ): Promise<object> {
    return this.read(request, id, query);
  }

  @Post('payments/:id/cancel')
  @Idempotent({ ...keyed, operation: 'payments.cancel', request: NoFields, status: 200 })
  cancel(@CurrentCall() call: Call, @IdParam('pay') id: string): Promise<Plan> {
    return this.actions.command(call, id, 'cancel');
  }

  @Post('payments/:id/refunds')
  @Idempotent({ ...keyed, operation: 'refunds.create', request: CreateRefund, status: 201 })
  refund(
    @CurrentCall() call: Call,
    @IdParam('pay') id: string,
    @Body() request: CreateRefund,
  ): Promise<Plan> {
    return this.acceptance.refund(call, id, request);
  }

  @Get('payments/:id/refunds')
  listRefunds(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() page: PageQuery,
  ): Promise<Page<object>> {
    return this.reader.refunds(caller, id, page);
  }

  @Get('refunds/:id')
  getRefund(
    @Req() request: Request,
    @IdParam('ref') id: string,
    @ParsedQuery() query: WaitQuery,
  ): Promise<object> {
    return this.read(request, id, query);
  }

  private read(request: Request, id: string, { after_version }: WaitQuery): Promise<object> {
    const waitMs = preferredWaitMs(request) ?? 0;
    return after_version === undefined
      ? this.reader.awaited(callerOf(request), id, waitMs)
      : this.reader.after(callerOf(request), id, after_version, waitMs);
  }
}
