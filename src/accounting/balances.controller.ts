import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Balances, type Balance } from '../ledger/balances.js';
import { Access } from '../merchants/access.guard.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import type { Page } from '../platform/http/page.js';

export function balanceList(balances: Balance[]): Page<object> {
  const data = balances.map((each) => ({
    connection: each.connectionName,
    connection_id: each.connectionId,
    currency: each.currency,
    balance: each.balance.toString(),
    pending_in: each.pendingIn.toString(),
    pending_out: each.pendingOut.toString(),
  }));
  return { data, next_cursor: null };
}

@ApiTags('Books')
@Access('merchant')
@Controller('balances')
export class BalancesController {
  constructor(private readonly balances: Balances) {}

  @Get()
  async list(@CurrentCall() { caller }: Call) {
    return balanceList(await this.balances.ofMerchant(caller.id));
  }
}
