// The shapes of answers, for the API reference. Nothing here runs during a request.

import type { IdPrefix } from '../ids.js';

/** A JSON Schema. */
export type Schema = Record<string, unknown>;

/** What a view function gives. */
export type ViewOf<Give extends (...input: never[]) => unknown> = Awaited<ReturnType<Give>>;

/** A shape for each field. A field that is missing, extra or too narrow does not compile. */
export type Fields<View> = { [Name in keyof View]-?: Shape<View[Name]> };

/** Describes every value of the type `View` once it is JSON, and has an example of one. */
export class Shape<in View> {
  declare readonly describes?: (view: View) => void;

  constructor(
    readonly schema: Schema,
    readonly example: unknown,
    readonly isRequired = true,
  ) {}

  about(description: string): Shape<View> {
    return new Shape({ ...this.schema, description }, this.example, this.isRequired);
  }

  like(example: unknown): Shape<View> {
    return new Shape(this.schema, example, this.isRequired);
  }

  orNull(): Shape<View | null> {
    const { type, enum: choices } = this.schema;
    const schema =
      type && !choices
        ? { ...this.schema, type: [type, 'null'] }
        : { anyOf: [this.schema, { type: 'null' }] };
    return new Shape(schema, null);
  }

  optional(): Shape<View | undefined> {
    return new Shape(this.schema, undefined, false);
  }
}

/** The schemas that have names, for the reference's `components`. */
export const MODELS: Record<string, Schema & { examples: unknown[] }> = {};

export function schemaNamed(name: string): Schema {
  return { $ref: `#/components/schemas/${name}` };
}

/** A model of a higher layer, which cannot be imported. Its example is looked up when it is sent. */
export function modelNamed(name: string): Shape<object> {
  return new Shape(schemaNamed(name), { toJSON: () => MODELS[name]?.examples[0] });
}

/** An object with a name of its own. Give `View`, or `object` where no one view function makes it. */
export class Model<View = never> extends Shape<View> {
  constructor(
    readonly name: string,
    description: string,
    readonly fields: NoInfer<Fields<View>>,
  ) {
    const { schema, example } = object<View>(fields);
    super(schemaNamed(name), example);
    MODELS[name] = { ...schema, description, examples: [example] };
  }
}

export function object<View = never>(fields: NoInfer<Fields<View>>): Shape<View> {
  const entries = Object.entries(fields as Record<string, Shape<never>>);
  const each = (part: 'schema' | 'example') =>
    Object.fromEntries(entries.map(([name, shape]) => [name, shape[part]]));
  const required = entries.filter(([, shape]) => shape.isRequired).map(([name]) => name);
  return new Shape({ type: 'object', properties: each('schema'), required }, each('example'));
}

export function list<Item>(item: Shape<Item>): Shape<readonly Item[]> {
  return new Shape({ type: 'array', items: item.schema }, [item.example]);
}

export function mapOf<Value>(value: Shape<Value>): Shape<Partial<Record<string, Value>>> {
  return new Shape({ type: 'object', additionalProperties: value.schema }, {});
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Shape<Choice> {
  return new Shape({ type: 'string', enum: choices }, choices[0]);
}

export function either<Views extends unknown[]>(
  ...shapes: { [Place in keyof Views]: Shape<Views[Place]> }
): Shape<Views[number]> {
  return new Shape({ oneOf: shapes.map(({ schema }) => schema) }, shapes[0]?.example);
}

export function exampleId(prefix: IdPrefix): string {
  return `${prefix}_01a2cb3e5dc07b1e8f4a6c90d2e7b513`;
}

export function id(prefix: IdPrefix): Shape<string> {
  const schema = { type: 'string', pattern: `^${prefix}_[0-9a-f]{32}$` };
  return new Shape(schema, exampleId(prefix));
}

export function text(example = ''): Shape<string> {
  return new Shape({ type: 'string' }, example);
}

export const anyId = new Shape<string>({ type: 'string' }, exampleId('pay'));
export const boolean = new Shape<boolean>({ type: 'boolean' }, false);
export const count = new Shape<number>({ type: 'integer', minimum: 0 }, 1);
export const currency = text('KRW');
export const amount = new Shape<string>({ type: 'string', pattern: '^[0-9]+$' }, '15000');
export const signedAmount = new Shape<string>({ type: 'string', pattern: '^-?[0-9]+$' }, '15000');
export const time = new Shape<Date | string>(
  { type: 'string', format: 'date-time' },
  '2027-01-02T09:30:00.000Z',
);

/** An object whose fields are not ours to fix, such as a rail's. */
export const anyObject = new Shape<object>({ type: 'object', additionalProperties: true }, {});

/** One page of a list. */
export function page(item: Shape<never> & { name: string }): Model<object> {
  return new Model<object>(`${item.name}List`, `A page of ${item.name} objects.`, {
    data: list(item),
    next_cursor: text().orNull().about('Send it as `cursor` for the next page. Null on the last.'),
  });
}
