import { Module } from '@nestjs/common';
import { Leases } from './leases.js';
import { Relay } from './relay.js';
import { Runner } from './runner.js';

@Module({ providers: [Leases, Relay, Runner], exports: [Relay, Runner] })
export class OutboxModule {}
