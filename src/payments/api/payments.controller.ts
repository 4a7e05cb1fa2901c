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
import { Documented } from '../../platform/reference/documented.js';
import { PAYMENT, PAYMENTS, REFUND, REFUNDS } from '../operation-shapes.js';
import { operationView } from '../operation-view.js';
import { Acceptance } from './acceptance.js';
import { Actions } from './actions.js';
import { OperationReader } from './operation-reader.js';
import { PAYMENT_EXAMPLES } from './payment-examples.js';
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
  @Documented('createPayment', 'Create a payment', {
    description:
      '201 means accepted, not paid. Learn the outcome from a webhook, or with `Prefer: wait`.',
    answer: PAYMENT,
    examples: PAYMENT_EXAMPLES,
    refusals: ['duplicate_reference', 'limit_exceeded'],
  })
  create(@CurrentCall() call: Call, @Body() request: CreatePayment): Promise<Plan> {
    return this.acceptance.payment(call, request);
  }

  @Get('payments')
  @Documented('listPayments', 'List payments', { answer: PAYMENTS })
  list(@CurrentCall() { caller }: Call, @ParsedQuery() query: PaymentQuery): Promise<Page<object>> {
    return pageOf(this.reader.payments(caller.id, query), query, operationView);
  }

  @Get('payments/:id')
  @Documented('getPayment', 'Read a payment', { answer: PAYMENT, waits: true })
  get(
    @Req() request: Request,
    @IdParam('pay') id: string,
    @ParsedQuery() query: WaitQuery,
  ): Promise<object> {
    return this.read(request, id, query);
  }

  @Post('payments/:id/cancel')
  @Idempotent({ ...keyed, operation: 'payments.cancel', request: NoFields, status: 200 })
  @Documented('cancelPayment', 'Cancel a payment', {
    description:
      'While an attempt is live, it only sets `cancel_requested_at`, and the payment may still complete.',
    answer: PAYMENT,
    refusals: ['not_cancelable'],
  })
  cancel(@CurrentCall() call: Call, @IdParam('pay') id: string): Promise<Plan> {
    return this.actions.command(call, id, 'cancel');
  }

  @Post('payments/:id/refunds')
  @Idempotent({ ...keyed, operation: 'refunds.create', request: CreateRefund, status: 201 })
  @Documented('createRefund', 'Refund a charge', {
    answer: REFUND,
    example: { amount: '5000', reason: 'One book was returned.' },
    refusals: ['not_refundable', 'refund_exceeds_payment', 'duplicate_reference'],
  })
  refund(
    @CurrentCall() call: Call,
    @IdParam('pay') id: string,
    @Body() request: CreateRefund,
  ): Promise<Plan> {
    return this.acceptance.refund(call, id, request);
  }

  @Get('payments/:id/refunds')
  @Documented('listRefunds', "List a payment's refunds", { answer: REFUNDS })
  listRefunds(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() page: PageQuery,
  ): Promise<Page<object>> {
    return this.reader.refunds(caller, id, page);
  }

  @Get('refunds/:id')
  @Documented('getRefund', 'Read a refund', { answer: REFUND, waits: true })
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
