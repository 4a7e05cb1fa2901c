import { Module } from '@nestjs/common';
import { EventsModule } from '../events/events.module.js';
import { IdempotencyModule } from '../idempotency/idempotency.module.js';
import { OutboxModule } from '../outbox/outbox.module.js';
import { Deliveries } from './api/deliveries.js';
import { EndpointEditor } from './api/endpoint-editor.js';
import { EndpointReader } from './api/endpoint-reader.js';
import { WebhooksController } from './api/webhooks.controller.js';
import { DeliveryStore } from './delivery/delivery-store.js';
import { DeliveryWorker } from './delivery/delivery-worker.js';
import { Escalation } from './delivery/escalation.js';
import { FanOut } from './delivery/fan-out.js';
import { FleetStreaks } from './delivery/fleet-streaks.js';
import { RecoveryWorker } from './delivery/recovery-worker.js';
import { Sender } from './delivery/sender.js';
import { Health } from './health.js';
import { Signer } from './signer.js';

@Module({
  imports: [EventsModule, IdempotencyModule, OutboxModule],
  controllers: [WebhooksController],
  providers: [
    Deliveries,
    DeliveryStore,
    DeliveryWorker,
    EndpointEditor,
    EndpointReader,
    Escalation,
    FanOut,
    FleetStreaks,
    Health,
    RecoveryWorker,
    Sender,
    Signer,
  ],
  exports: [Deliveries, EndpointEditor, EndpointReader],
})
export class WebhooksModule {}
