import { Module } from '@nestjs/common';
import { EventReader } from './event-reader.js';
import { EventsController } from './events.controller.js';
import { Publisher } from './publisher.js';

@Module({
  controllers: [EventsController],
  providers: [EventReader, Publisher],
  exports: [EventReader, Publisher],
})
export class EventsModule {}
