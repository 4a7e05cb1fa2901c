import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { OperationReader } from '../payments/api/operation-reader.js';
import { PaymentQuery } from '../payments/api/requests.js';
import {
  ADMIN_PAYMENT,
  ADMIN_PAYMENTS,
  ADMIN_REFUND,
  ADMIN_REFUNDS,
} from '../payments/operation-shapes.js';
import { operatorsView } from '../payments/operation-view.js';
import { OperationStore } from '../payments/store/operation-store.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { given, pageOf, PageQuery, SequenceQuery } from '../platform/http/page.js';
import { IsAmount, IsCurrency, IsId, IsText } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { Timeline } from '../timeline/timeline.js';
import { MATCHES, TIMELINE } from './investigation-shapes.js';
import { Search } from './search.js';

const optional = true;

class SearchQuery {
  @IsText({
    max: 1000,
    description: 'An idempotency key, any id, a reference or a transaction hash.',
  })
  q!: string;
}

class AdminPaymentQuery extends PaymentQuery {
  @IsId({ prefix: 'mer', optional })
  merchant_id?: string;

  @IsId({ prefix: 'con', optional })
  connection_id?: string;

  @IsAmount({ optional })
  amount?: string;

  @IsCurrency({ optional })
  currency?: string;

  @IsText({ max: 4, optional, description: "The card's last four digits." })
  last_four?: string;
}

@ApiTags('Admin: investigation')
@Access('viewer')
@Controller('admin')
export class AdminPaymentsController {
  constructor(
    private readonly reader: OperationReader,
    private readonly search: Search,
    private readonly store: OperationStore,
    private readonly timeline: Timeline,
  ) {}

  @Get('search')
  @Documented('adminSearch', 'Find payments by anything that names them', { answer: MATCHES })
  async find(@ParsedQuery() { q }: SearchQuery) {
    return { data: await this.search.find(q), next_cursor: null };
  }

  @Get('payments')
  @Documented('adminListPayments', 'List payments', { answer: ADMIN_PAYMENTS })
  list(@ParsedQuery() filters: AdminPaymentQuery) {
    const {
      merchant_id = null,
      connection_id: connectionId,
      amount,
      currency,
      last_four,
    } = filters;
    const query = this.reader.payments(merchant_id, filters);
    for (const [name, value] of Object.entries(given({ connectionId, amount, currency }))) {
      query.andWhere({ [name]: value });
    }
    // These two change no result. They show the planner the indexes that it can use.
    if (amount !== undefined) query.andWhere(`(o.status = 'completed' OR o.status <> 'completed')`);
    if (connectionId !== undefined) {
      const owner = 'SELECT merchant_id FROM connections WHERE id = :connectionId';
      query.andWhere(`o.merchant_id = (${owner})`, { connectionId });
    }
    if (last_four !== undefined)
      query.andWhere(`o.details ->> 'last_four' = :last_four`, { last_four });
    return pageOf(query, filters, operatorsView);
  }

  @Get('payments/:id')
  @Documented('adminGetPayment', 'Read a payment', { answer: ADMIN_PAYMENT })
  get(@CurrentCall() { caller }: Call, @IdParam('pay') id: string) {
    return this.reader.current(caller, id);
  }

  @Get('payments/:id/timeline')
  @Documented('adminGetTimeline', "Read a payment's timeline", { answer: TIMELINE })
  async getTimeline(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() { cursor }: SequenceQuery,
  ) {
    const state = await this.store.loadFor(caller, id);
    const { operation } = state;
    const entries = await this.timeline.of(operation.merchantId, id, cursor);
    return {
      payment: operatorsView(operation),
      next_step: await this.store.outlook(state),
      ...entries,
    };
  }

  @Get('payments/:id/refunds')
  @Documented('adminListRefunds', "List a payment's refunds", { answer: ADMIN_REFUNDS })
  listRefunds(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.reader.refunds(caller, id, page);
  }

  @Get('refunds/:id')
  @Documented('adminGetRefund', 'Read a refund', { answer: ADMIN_REFUND })
  getRefund(@CurrentCall() { caller }: Call, @IdParam('ref') id: string) {
    return this.reader.current(caller, id);
  }
}
