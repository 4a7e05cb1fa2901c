import { Module } from '@nestjs/common';
import { Publisher } from './publisher.js';

@Module({ providers: [Publisher], exports: [Publisher] })
export class EventsModule {}
