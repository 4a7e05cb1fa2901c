import { Controller, Get, Res } from '@nestjs/common';
import { ApiProduces, ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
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
  list(@CurrentCall() { caller }: Call, @ParsedQuery() filters: BooksQuery) {
    return this.settlements.list(caller.id, filters);
  }

  @Get(':id')
  @ApiProduces('application/json', 'text/csv')
  get(@IdParam('set') id: string, @ParsedQuery() query: FormatQuery, @Res() response: Response) {
    return this.download.send(id, query, response);
  }
}
