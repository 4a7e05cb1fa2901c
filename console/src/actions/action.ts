import type { Request } from '../api/client';
import type { Fields, Role } from '../api/types';
import type { Assets } from '../money';
import type { Field, Values } from '../ui/field';

/** Something that an operator can do. One dialog carries out all of them. */
export interface Action {
  label: string;
  /** What it is done to. */
  subject?: string;
  /** What will happen, said before it does. */
  effect: string;
  path: string;
  method?: 'PATCH';
  /** The lowest role that may. Default `operator`. */
  role?: Role;
  /** It moves money or cannot be undone. */
  grave?: boolean;
  fields?: Field[] | ((values: Values) => Field[]);
  /** The decimals of the amounts that a refusal may quote. */
  assets?: Assets;
  /** For the few routes that take no reason. */
  reasonless?: boolean;
  /** Turns the fields into the body, which by default is they. It throws on a bad value. */
  body?: (values: Values) => Fields;
  /** For a request that is not JSON. */
  upload?: (values: Values, form: FormData) => Request & { path: string };
  /** The answer is a new thing, whose view is then opened. */
  opensResult?: boolean;
}

export interface Answer {
  id: string;
  api_key?: string;
}

export function jsonField(label: string, text: string | undefined): Fields {
  try {
    const value: unknown = JSON.parse(text ?? '{}');
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return { ...value };
  } catch {
    // The message below serves for this too.
  }
  throw new Error(`${label} must be a JSON object, such as {"timeout_ms": 10000}.`);
}
