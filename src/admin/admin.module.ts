import { Module } from '@nestjs/common';
import { AccountingModule } from '../accounting/accounting.module.js';
import { ConnectionsModule } from '../connections/connections.module.js';
import { EventsModule } from '../events/events.module.js';
import { IdempotencyModule } from '../idempotency/idempotency.module.js';
import { PaymentsModule } from '../payments/payments.module.js';
import { ReconciliationModule } from '../reconciliation/reconciliation.module.js';
import { TimelineModule } from '../timeline/timeline.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { AccountingController } from './accounting.controller.js';
import { AccountReader, AccountsController } from './accounts.controller.js';
import { ActionsController } from './actions.controller.js';
import { AuditController } from './audit.controller.js';
import { BacklogMetrics } from './backlog-metrics.js';
import { CaseReader, CasesController } from './cases.controller.js';
import { ConnectionReader } from './connection-reader.js';
import { ConnectionsController } from './connections.controller.js';
import { CredentialCheck } from './credential-check.js';
import { OverviewVolume } from './overview-volume.js';
import { OverviewController } from './overview.controller.js';
import { AdminPaymentsController } from './payments.controller.js';
import { ReconciliationsController } from './reconciliations.controller.js';
import { Search } from './search.js';
import { AdminWebhooksController } from './webhooks.controller.js';

@Module({
  imports: [
    AccountingModule,
    ConnectionsModule,
    EventsModule,
    IdempotencyModule,
    PaymentsModule,
    ReconciliationModule,
    TimelineModule,
    WebhooksModule,
  ],
  controllers: [
    AccountingController,
    AccountsController,
    ActionsController,
    AdminPaymentsController,
    AdminWebhooksController,
    AuditController,
    CasesController,
    ConnectionsController,
    OverviewController,
    ReconciliationsController,
  ],
  providers: [
    AccountReader,
    BacklogMetrics,
    CaseReader,
    ConnectionReader,
    CredentialCheck,
    OverviewVolume,
    Search,
  ],
})
export class AdminModule {}
