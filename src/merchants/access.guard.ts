import { Injectable, SetMetadata, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import { OPERATOR_ROLES, type Caller } from '../platform/http/caller.js';
import { Problem } from '../platform/http/problem.js';
import { Authenticator } from './authenticator.js';
import { RateLimiter } from './rate-limiter.js';

export type Audience = Caller['role'] | 'public';

export const AUDIENCE = Symbol('audience');

/** Who may call a controller or route. An operator role admits the roles above it too. */
export function Access(audience: Audience): ClassDecorator & MethodDecorator {
  return SetMetadata(AUDIENCE, audience);
}

/** Guards every route. One that declares no audience is open to admins alone. */
@Injectable()
export class AccessGuard implements CanActivate {
  private readonly audiences = new Map<unknown, Audience>();

  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    private readonly rateLimiter: RateLimiter,
  ) {}

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const audience = this.audienceOf(context);
    if (audience === 'public') return true;

    const request = context.switchToHttp().getRequest<Request>();
    const apiKey = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (apiKey === undefined) throw unauthorized('Send the header Authorization: Bearer KEY.');

    const known = this.authenticator.recall(apiKey);
    if (known) return this.admit(request, known, audience);
    return this.authenticator.identify(apiKey).then((caller) => {
      if (!caller) throw unauthorized('The API key is unknown or revoked.');
      return this.admit(request, caller, audience);
    });
  }

  private admit(request: Request, caller: Caller, needed: Caller['role']): true | Promise<true> {
    request.caller = caller;
    if (needed === 'merchant') {
      if (caller.role !== 'merchant') throw unauthorized("This route takes a merchant's key.");
      return this.rateLimiter.admit(caller.id);
    }
    if (caller.role === 'merchant') throw unauthorized("This route takes an operator's key.");
    if (OPERATOR_ROLES.indexOf(caller.role) < OPERATOR_ROLES.indexOf(needed)) {
      throw new Problem(
        403,
        'forbidden',
        `This needs the ${needed} role; yours is ${caller.role}.`,
      );
    }
    return true;
  }

  private audienceOf(context: ExecutionContext): Audience {
    const handler = context.getHandler();
    let audience = this.audiences.get(handler);
    if (!audience) {
      const targets = [handler, context.getClass()];
      audience =
        this.reflector.getAllAndOverride<Audience | undefined>(AUDIENCE, targets) ?? 'admin';
      this.audiences.set(handler, audience);
    }
    return audience;
  }
}

function unauthorized(detail: string): Problem {
  return new Problem(401, 'unauthorized', detail);
}
