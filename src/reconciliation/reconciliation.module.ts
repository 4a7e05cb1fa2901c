import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { LedgerModule } from '../ledger/ledger.module.js';
import { OutboxModule } from '../outbox/outbox.module.js';
import { DailyRuns } from './daily-runs.js';
import { Findings } from './findings.js';
import { Pairs } from './pairs.js';
import { Reconciler } from './reconciler.js';
import { ReconciliationReader } from './reconciliation-reader.js';
import { Comparer } from './stages/comparer.js';
import { Matcher } from './stages/matcher.js';
import { ReserveCheck } from './stages/reserve-check.js';

@Module({
  imports: [ConnectionsModule, LedgerModule, OutboxModule],
  providers: [
    Comparer,
    DailyRuns,
    Findings,
    Matcher,
    Pairs,
    Reconciler,
    ReconciliationReader,
    ReserveCheck,
  ],
  exports: [ReconciliationReader],
})
export class ReconciliationModule {}
