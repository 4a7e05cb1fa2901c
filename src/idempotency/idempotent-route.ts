import type { Type } from '@nestjs/common';
import type { Request } from 'express';
import type { EntityManager } from 'typeorm';
import type { Change } from '../platform/database/write.js';
import type { Caller } from '../platform/http/caller.js';
import type { InputClass } from '../platform/input/parse.js';

/** What a route would do, and answer. It takes effect only if it commits, together with the key. */
export interface Outcome {
  resourceId: string;
  body: object;
  writes?: Change;
  location?: string;
  /** The body holds a secret, so it is stored encrypted. */
  secret?: boolean;
  /** What the audit log should keep of an operator's request. Never a secret. */
  audit?: object;
  /** Throws the `Problem` that a violated constraint stands for. If it returns, the route runs again. */
  explain?: (constraint: string) => Promise<void> | void;
  /** Runs after the commit, and before the answer. */
  afterCommit?: () => Promise<void> | void;
}

/**
 * For a route that must lock, or use entities: it runs inside the transaction that claims the key.
 * It may use no other connection, and make no network call.
 */
type TransactionalOutcome = (manager: EntityManager) => Promise<Outcome>;

/** What a route returns. It stores nothing itself, and may be run more than once for a request. */
export type Plan = Outcome | TransactionalOutcome;

/** Reads what a route made, as it is now. */
export interface ResourceReader {
  current(caller: Caller, id: string): Promise<object>;
  /** The same, once there is something to act on or the time is up. It serves `Prefer: wait`. */
  awaited?(caller: Caller, id: string, waitMs: number): Promise<object>;
}

export interface IdempotentRoute<Input extends object = object> {
  /** Part of the key's scope, and so never renamed. It also names the action in the audit log. */
  operation: string;
  /** The body's class. The route's `@Body()` is an instance of it, normalised and checked. */
  request: InputClass<Input>;
  /** The provider that answers a replay once the first response has been dropped. */
  resource: Type<ResourceReader>;
  key: 'required' | 'optional';
  /** 201 when the route creates something. */
  status: 200 | 201;
  /** Takes out of the fingerprint whatever else makes no difference to the request. */
  essence?(input: Input): object;
  /** Gives the plain input, for a route whose body is not JSON. */
  read?(request: Request): Promise<object>;
}

/** The body of a route that takes none. */
export class NoFields {}
