import { Module } from '@nestjs/common';
import { JobPool } from './job-pool.js';
import { Leases } from './leases.js';
import { QueueRelay } from './queue/queue-relay.js';
import { WorkQueue } from './queue/work-queue.js';
import { Relay } from './relay.js';
import { Runner } from './runner.js';

@Module({
  providers: [JobPool, Leases, QueueRelay, Relay, Runner, WorkQueue],
  exports: [Relay, Runner],
})
export class OutboxModule {}
