import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { IdempotencyModule } from '../idempotency/idempotency.module.js';
import { PaymentsModule } from '../payments/payments.module.js';
import { TimelineModule } from '../timeline/timeline.module.js';
import { AccountReader, AccountsController } from './accounts.controller.js';
import { ActionsController } from './actions.controller.js';
import { AuditController } from './audit.controller.js';
import { CaseReader, CasesController } from './cases.controller.js';
import { ConnectionReader } from './connection-reader.js';
import { ConnectionsController } from './connections.controller.js';
import { AdminPaymentsController } from './payments.controller.js';
import { Search } from './search.js';

@Module({
  imports: [ConnectionsModule, IdempotencyModule, PaymentsModule, TimelineModule],
  controllers: [
    AccountsController,
    ActionsController,
    AdminPaymentsController,
    AuditController,
    CasesController,
    ConnectionsController,
  ],
  providers: [AccountReader, CaseReader, ConnectionReader, Search],
})
export class AdminModule {}
