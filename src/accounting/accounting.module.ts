import { Module } from '@nestjs/common';
import { LedgerModule } from '../ledger/ledger.module.js';
import { BalancesController } from './balances.controller.js';

@Module({ imports: [LedgerModule], controllers: [BalancesController] })
export class AccountingModule {}
