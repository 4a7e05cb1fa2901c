import { applyDecorators, HttpCode, SetMetadata, UseInterceptors } from '@nestjs/common';
import { IdempotencyInterceptor, ROUTE } from './idempotency.interceptor.js';
import type { IdempotentRoute } from './idempotent-route.js';

/** Declares a route that changes something. Its module must import `IdempotencyModule`. */
export function Idempotent<Input extends object>(route: IdempotentRoute<Input>): MethodDecorator {
  return applyDecorators(
    SetMetadata(ROUTE, route),
    HttpCode(route.status),
    UseInterceptors(IdempotencyInterceptor),
  );
}
