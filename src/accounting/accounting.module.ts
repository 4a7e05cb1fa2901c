import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { LedgerModule } from '../ledger/ledger.module.js';
import { Adjustments } from './adjustments.js';
import { BalancesController } from './balances.controller.js';
import { PaymentEntries } from './payment-entries.js';
import { SettlementDownload } from './settlement-download.js';
import { SettlementLines } from './settlement-lines.js';
import { SettlementsController } from './settlements.controller.js';
import { Settlements } from './settlements.js';

@Module({
  imports: [ConnectionsModule, LedgerModule],
  controllers: [BalancesController, SettlementsController],
  providers: [Adjustments, PaymentEntries, SettlementDownload, SettlementLines, Settlements],
  exports: [Adjustments, LedgerModule, PaymentEntries, SettlementDownload, Settlements],
})
export class AccountingModule {}
