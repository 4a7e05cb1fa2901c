import { Module } from '@nestjs/common';
import { ConnectionsModule } from '../connections/connections.module.js';
import { EventsModule } from '../events/events.module.js';
import { IdempotencyModule } from '../idempotency/idempotency.module.js';
import { OutboxModule } from '../outbox/outbox.module.js';
import { Acceptance } from './api/acceptance.js';
import { Actions } from './api/actions.js';
import { NoticesController } from './api/notices.controller.js';
import { OperationReader } from './api/operation-reader.js';
import { PaymentsController } from './api/payments.controller.js';
import { Watcher } from './api/watcher.js';
import { OperationStore } from './store/operation-store.js';
import { Recorder } from './store/recorder.js';
import { Witness } from './store/witness.js';
import { AttemptStarter } from './worker/attempt-starter.js';
import { Observer } from './worker/observer.js';
import { OperationWorker } from './worker/operation-worker.js';
import { ProviderRefunds } from './worker/provider-refunds.js';

@Module({
  imports: [ConnectionsModule, EventsModule, IdempotencyModule, OutboxModule],
  controllers: [PaymentsController, NoticesController],
  providers: [
    Acceptance,
    Actions,
    AttemptStarter,
    Observer,
    OperationReader,
    OperationStore,
    OperationWorker,
    ProviderRefunds,
    Recorder,
    Watcher,
    Witness,
  ],
  exports: [Acceptance, Actions, OperationReader, OperationStore],
})
export class PaymentsModule {}
