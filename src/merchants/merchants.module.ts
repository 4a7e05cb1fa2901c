import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { Authenticator } from './authenticator.js';
import { RateLimiter } from './rate-limiter.js';

@Module({ providers: [Authenticator, RateLimiter, { provide: APP_GUARD, useClass: AccessGuard }] })
export class MerchantsModule {}
