import { Controller, Get, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { SETTLEMENT_DOWNLOAD, SETTLEMENT_SUMMARIES } from './book-shapes.js';
import { BooksQuery, FormatQuery } from './requests.js';
import { SettlementDownload } from './settlement-download.js';
import { Settlements } from './settlements.js';

@ApiTags('Books')
@Access('merchant')
@Controller('settlements')
export class SettlementsController {
  constructor(
    private readonly download: SettlementDownload,
    private readonly settlements: Settlements,
  ) {}

  @Get()
  @Documented('listSettlements', 'List settlements', { answer: SETTLEMENT_SUMMARIES })
  list(@CurrentCall() { caller }: Call, @ParsedQuery() filters: BooksQuery) {
    return this.settlements.list(caller.id, filters);
  }

  @Get(':id')
  @Documented('getSettlement', 'Download a settlement', SETTLEMENT_DOWNLOAD)
  get(@IdParam('set') id: string, @ParsedQuery() query: FormatQuery, @Res() response: Response) {
    return this.download.send(id, query, response);
  }
}
