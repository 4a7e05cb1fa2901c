import {
  Injectable,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
} from '@nestjs/common';
import { ModuleRef, Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { from, lastValueFrom, type Observable } from 'rxjs';
import type { Change } from '../platform/database/write.js';
import { RawJson } from '../platform/http/adapter.js';
import { callerOf } from '../platform/http/caller.js';
import { readJsonBody } from '../platform/http/json-body.js';
import { preferredWaitMs } from '../platform/http/prefer.js';
import { Problem } from '../platform/http/problem.js';
import { examine } from '../platform/input/parse.js';
import { audit } from '../timeline/audit-entry.entity.js';
import { fingerprint } from './fingerprint.js';
import { Idempotency } from './idempotency.js';
import type { IdempotentRoute, Outcome, Plan, ResourceReader } from './idempotent-route.js';
import type { KeyRecord } from './key-store.js';
import { invalidKey, parseKey } from './key.js';

export const ROUTE = Symbol('idempotent route');

/**
 * The HTTP side of idempotency. It reads and checks the body itself, because pipes would run too
 * late for the fingerprint. The route only plans: nothing is answered before the plan has committed.
 */
@Injectable()
export class IdempotencyInterceptor implements NestInterceptor<Plan, RawJson> {
  constructor(
    private readonly idempotency: Idempotency,
    private readonly modules: ModuleRef,
    private readonly reflector: Reflector,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler<Plan>): Observable<RawJson> {
    const route = this.reflector.get<IdempotentRoute>(ROUTE, context.getHandler());
    const [request, response] = context.getArgs<[Request, Response]>();
    return from(this.answer(route, request, response, next));
  }

  private async answer(
    route: IdempotentRoute,
    request: Request,
    response: Response,
    next: CallHandler<Plan>,
  ): Promise<RawJson> {
    const key = keyOf(request, route);
    const plain = await (route.read ?? readJsonBody)(request);
    const { input, errors } = examine(route.request, plain);
    const valid = errors.length === 0;
    request.body = input;
    request.idempotencyKey = key;

    const { operation, status } = route;
    const essence = route.essence?.(input) ?? input;
    const record = await this.idempotency.once({
      scope: key === undefined ? undefined : { key, operation, ownerId: callerOf(request).id },
      requestId: request.id,
      // An unknown field is not in `input`, and must not pass for the request without it.
      fingerprint: fingerprint(request.params, valid ? essence : { ...plain, ...essence }),
      status,
      plan: () =>
        valid ? lastValueFrom(next.handle()) : Promise.reject(Problem.invalid(...errors)),
      extraWrites: (outcome) => auditWrites(request, operation, outcome),
    });

    const body = await this.bodyOf(record, route, request);
    if (record.location !== null) response.setHeader('Location', record.location);
    if (record.requestId !== request.id) response.setHeader('Idempotent-Replayed', 'true');
    return new RawJson(record.status, body);
  }

  private async bodyOf(
    record: KeyRecord,
    route: IdempotentRoute,
    request: Request,
  ): Promise<string> {
    const waitMs = preferredWaitMs(request);
    if (waitMs === undefined && record.response !== null) return record.response;

    const caller = callerOf(request);
    const reader = this.modules.get<ResourceReader>(route.resource, { strict: false });
    if (waitMs !== undefined && reader.awaited) {
      return JSON.stringify(await reader.awaited(caller, record.resourceId, waitMs));
    }
    return record.response ?? JSON.stringify(await reader.current(caller, record.resourceId));
  }
}

function keyOf(request: Request, route: IdempotentRoute): string | undefined {
  const header = request.headers['idempotency-key'];
  if (typeof header !== 'string') {
    if (route.key === 'optional') return undefined;
    const detail = 'Send an Idempotency-Key header, and the same one with every retry.';
    throw new Problem(400, 'idempotency_key_missing', detail);
  }
  // Node joins repeated headers with commas, which would make a third key out of two.
  if (header.includes(',') && request.headersDistinct['idempotency-key']?.length !== 1) {
    throw invalidKey('must be sent once');
  }
  return parseKey(header);
}

/** Done here, so that no operator's change can be left out of the audit log. */
function auditWrites(request: Request, action: string, outcome: Outcome): Change {
  const caller = callerOf(request);
  if (caller.role === 'merchant') return [];
  const { reason = null } = request.body as { reason?: string };
  const { resourceId, audit: details = null } = outcome;
  return [audit(caller, { action, resourceId, reason, details, requestId: request.id })];
}
