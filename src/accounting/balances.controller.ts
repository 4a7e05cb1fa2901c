import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Balances } from '../ledger/balances.js';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { Documented } from '../platform/reference/documented.js';
import { balanceList } from './balance-list.js';
import { BALANCES } from './book-shapes.js';

@ApiTags('Books')
@Access('merchant')
@Controller('balances')
export class BalancesController {
  constructor(private readonly balances: Balances) {}

  @Get()
  @Documented('listBalances', 'List balances', { answer: BALANCES })
  async list(@CurrentCall() { caller }: Call) {
    return balanceList(await this.balances.ofMerchant(caller.id));
  }
}
