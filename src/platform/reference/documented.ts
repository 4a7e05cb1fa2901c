import { SetMetadata } from '@nestjs/common';
import type { ProblemCode } from '../http/problem-codes.js';
import type { Shape } from './shape.js';

export const DOCUMENTATION = Symbol('documentation');

/** What the API reference cannot read from a route's other decorators. */
export interface Documentation {
  /** Generated clients name their methods after it, so it is never changed. */
  id: string;
  summary: string;
  description?: string;
  /** The JSON answer, if there is one. */
  answer?: Shape<never>;
  /** Examples of the answer in other formats, by media type. */
  formats?: Record<string, string>;
  /** The errors of its own. Those that follow from its access, key, path and input are added. */
  refusals?: readonly ProblemCode[];
  /** A request body, or several by title. */
  example?: object;
  examples?: Record<string, object>;
  /** A body that is not one of our JSON objects. */
  upload?: { type: string; example: string | object };
  /** A GET that honours `Prefer: wait`. */
  waits?: true;
}

/** Every route has this. The reference cannot be built while one lacks it. */
export function Documented(
  id: string,
  summary: string,
  details: Omit<Documentation, 'id' | 'summary'>,
): MethodDecorator {
  return SetMetadata(DOCUMENTATION, { id, summary, ...details });
}
