import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { OperationReader } from '../payments/api/operation-reader.js';
import { PaymentQuery } from '../payments/api/requests.js';
import { operatorsView } from '../payments/operation-view.js';
import { OperationStore } from '../payments/store/operation-store.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { given, pageOf, PageQuery } from '../platform/http/page.js';
import { IsAmount, IsCurrency, IsId, IsText } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Timeline } from '../timeline/timeline.js';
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

export class TimelineQuery {
  @IsText({ max: 18, format: { pattern: /^\d+$/, hint: 'a next_cursor' }, optional })
  cursor?: string;
}

@ApiTags('Investigation')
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
  async find(@ParsedQuery() { q }: SearchQuery) {
    return { data: await this.search.find(q), next_cursor: null };
  }

  @Get('payments')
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
    if (last_four !== undefined)
      query.andWhere(`o.details ->> 'last_four' = :last_four`, { last_four });
    return pageOf(query, filters, operatorsView);
  }

  @Get('payments/:id')
  get(@CurrentCall() { caller }: Call, @IdParam('pay') id: string) {
    return this.reader.current(caller, id);
  }

  @Get('payments/:id/timeline')
  async getTimeline(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() { cursor }: TimelineQuery,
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
  listRefunds(
    @CurrentCall() { caller }: Call,
    @IdParam('pay') id: string,
    @ParsedQuery() page: PageQuery,
  ) {
    return this.reader.refunds(caller, id, page);
  }

  @Get('refunds/:id')
  getRefund(@CurrentCall() { caller }: Call, @IdParam('ref') id: string) {
    return this.reader.current(caller, id);
  }
}
