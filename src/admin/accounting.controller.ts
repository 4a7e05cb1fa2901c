import { Body, Controller, Get, Post, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { Adjustments } from '../accounting/adjustments.js';
import { balanceList } from '../accounting/balance-list.js';
import {
  ADJUSTMENT,
  ADJUSTMENTS,
  BALANCES,
  LEDGER_ENTRIES,
  SETTLEMENT_DOWNLOAD,
  SETTLEMENT_SUMMARIES,
  SETTLEMENT_SUMMARY,
} from '../accounting/book-shapes.js';
import { PaymentEntries } from '../accounting/payment-entries.js';
import { BooksFields, BooksQuery, CreateSettlement, FormatQuery } from '../accounting/requests.js';
import { SettlementDownload } from '../accounting/settlement-download.js';
import { Settlements } from '../accounting/settlements.js';
import { Connection } from '../connections/connection.entity.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Balances } from '../ledger/balances.js';
import { Access } from '../merchants/access.guard.js';
import { Merchant } from '../merchants/merchant.entity.js';
import { Database } from '../platform/database/database.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { found } from '../platform/http/problem.js';
import { IsAmount, IsId, IsOneOf } from '../platform/input/fields.js';
import { SequenceQuery } from '../platform/http/page.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { exampleId } from '../platform/reference/shape.js';
import { IsReason } from './manual-action.js';

class CreateAdjustment extends BooksFields {
  @IsAmount()
  amount!: string;

  @IsOneOf(['in', 'out'], { description: '`in` raises the balance, and `out` lowers it.' })
  direction!: 'in' | 'out';

  @IsReason()
  reason!: string;
}

class AdminBooksQuery extends BooksQuery {
  @IsId({ prefix: 'mer', optional: true })
  merchant_id?: string;
}

const books = { connection_id: exampleId('con'), currency: 'KRW' };

@ApiTags('Admin: books')
@Access('viewer')
@Controller('admin')
export class AccountingController {
  constructor(
    private readonly adjustments: Adjustments,
    private readonly balances: Balances,
    private readonly database: Database,
    private readonly download: SettlementDownload,
    private readonly entries: PaymentEntries,
    private readonly settlements: Settlements,
  ) {}

  @Get('merchants/:id/balances')
  @Documented('adminListMerchantBalances', "List a merchant's balances", { answer: BALANCES })
  async balancesOfMerchant(@IdParam('mer') id: string) {
    found(await this.database.manager.findOneBy(Merchant, { id }), 'merchant');
    return balanceList(await this.balances.ofMerchant(id));
  }

  @Get('connections/:id/balances')
  @Documented('adminListConnectionBalances', "List a connection's balances", { answer: BALANCES })
  async balancesOfConnection(@IdParam('con') id: string) {
    const connection = await this.database.manager.findOneBy(Connection, { id });
    return balanceList(await this.balances.ofConnection(found(connection, 'connection')));
  }

  @Get('payments/:id/ledger')
  @Documented('adminListLedgerEntries', "List a payment's ledger entries, oldest first", {
    answer: LEDGER_ENTRIES,
  })
  entriesOfPayment(@IdParam('pay') id: string, @ParsedQuery() { cursor }: SequenceQuery) {
    return this.entries.of(id, cursor);
  }

  @Post('adjustments')
  @Access('operator')
  @Idempotent({
    operation: 'adjustments.create',
    request: CreateAdjustment,
    resource: Adjustments,
    key: 'required',
    status: 201,
  })
  @Documented('adminCreateAdjustment', 'Adjust a balance', {
    description: 'It changes the books, and sends no money.',
    answer: ADJUSTMENT,
    example: { ...books, amount: '15000', direction: 'out', reason: 'Paid out to the bank.' },
    refusals: ['not_found'],
  })
  adjust(@CurrentCall() { caller }: Call, @Body() request: CreateAdjustment) {
    const { connection_id: connectionId, amount, ...rest } = request;
    const actor = caller.name;
    return this.adjustments.make({ ...rest, connectionId, amount: BigInt(amount), actor });
  }

  @Get('adjustments')
  @Documented('adminListAdjustments', 'List adjustments', { answer: ADJUSTMENTS })
  listAdjustments(@ParsedQuery() filters: AdminBooksQuery) {
    return this.adjustments.list(filters.merchant_id, filters);
  }

  @Get('adjustments/:id')
  @Documented('adminGetAdjustment', 'Read an adjustment', { answer: ADJUSTMENT })
  getAdjustment(@CurrentCall() { caller }: Call, @IdParam('adj') id: string) {
    return this.adjustments.current(caller, id);
  }

  @Post('settlements')
  @Access('operator')
  @Idempotent({
    operation: 'settlements.create',
    request: CreateSettlement,
    resource: Settlements,
    key: 'optional',
    status: 201,
  })
  @Documented('adminCreateSettlement', 'Close a period', {
    answer: SETTLEMENT_SUMMARY,
    example: { ...books, until: '2027-01-02' },
    refusals: ['not_found', 'already_settled', 'ledger_busy'],
  })
  settle(@Body() request: CreateSettlement) {
    return this.settlements.close(request);
  }

  @Get('settlements')
  @Documented('adminListSettlements', 'List settlements', { answer: SETTLEMENT_SUMMARIES })
  listSettlements(@ParsedQuery() filters: AdminBooksQuery) {
    return this.settlements.list(filters.merchant_id ?? null, filters);
  }

  @Get('settlements/:id/summary')
  @Documented('adminGetSettlementSummary', 'Read a settlement without its lines', {
    answer: SETTLEMENT_SUMMARY,
  })
  getSettlementSummary(@CurrentCall() { caller }: Call, @IdParam('set') id: string) {
    return this.settlements.current(caller, id);
  }

  @Get('settlements/:id')
  @Documented('adminGetSettlement', 'Download a settlement', SETTLEMENT_DOWNLOAD)
  getSettlement(
    @IdParam('set') id: string,
    @ParsedQuery() query: FormatQuery,
    @Res() response: Response,
  ) {
    return this.download.send(id, query, response);
  }
}
