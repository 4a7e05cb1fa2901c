import { Module } from '@nestjs/common';
import { Idempotency } from './idempotency.js';
import { KeyStore } from './key-store.js';

@Module({ providers: [Idempotency, KeyStore], exports: [Idempotency] })
export class IdempotencyModule {}
