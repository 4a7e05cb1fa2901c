import { createParamDecorator } from '@nestjs/common';
import type { Request } from 'express';

export const OPERATOR_ROLES = ['viewer', 'operator', 'admin'] as const;
export type OperatorRole = (typeof OPERATOR_ROLES)[number];

/** Whose API key a request carries. */
export interface Caller {
  id: string;
  name: string;
  role: 'merchant' | OperatorRole;
}

declare module 'express-serve-static-core' {
  interface Request {
    id: string;
    /** Set by the access guard, on every route that is not public. */
    caller?: Caller;
    idempotencyKey?: string;
  }
}

export function callerOf(request: Request): Caller {
  if (!request.caller) throw new Error('A public route has no caller.');
  return request.caller;
}

/** The filter that keeps a merchant to its own rows. An operator sees everyone's. */
export function ownedBy({ id, role }: Caller): { merchantId?: string } {
  return role === 'merchant' ? { merchantId: id } : {};
}

/** Who is asking, and in which request. */
export interface Call {
  caller: Caller;
  requestId: string;
  idempotencyKey: string | null;
}

export const CurrentCall = createParamDecorator((_data: unknown, context): Call => {
  const request = context.switchToHttp().getRequest<Request>();
  return {
    caller: callerOf(request),
    requestId: request.id,
    idempotencyKey: request.idempotencyKey ?? null,
  };
});
