import { Module } from '@nestjs/common';
import { Idempotency } from './idempotency.js';
import { KeyStore } from './key-store.js';
import { ReplayCache } from './replay-cache.js';

@Module({ providers: [Idempotency, KeyStore, ReplayCache], exports: [Idempotency] })
export class IdempotencyModule {}
