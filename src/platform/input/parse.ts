import { plainToInstance } from 'class-transformer';
import { getMetadataStorage, validateSync } from 'class-validator';
import { Problem, type FieldError } from '../http/problem.js';

export type InputClass<Input extends object = object> = new () => Input;

/** More than anyone reads, and it keeps an answer from outgrowing its request. */
const MAX_ERRORS = 20;

const fieldsByClass = new Map<InputClass, Set<string>>();

function fieldsOf(type: InputClass): Set<string> {
  let fields = fieldsByClass.get(type);
  if (!fields) {
    const rules = getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
    fieldsByClass.set(type, (fields = new Set(rules.map(({ propertyName }) => propertyName))));
  }
  return fields;
}

/** Normalises and checks plain input. A `null` counts as absent, and an unknown field is an error. */
export function examine<Input extends object>(
  type: InputClass<Input>,
  plain: object,
  path = '',
): { input: Input; errors: FieldError[] } {
  const fields = fieldsOf(type);
  const errors: FieldError[] = [];
  const scalars: Record<string, unknown> = {};
  // Nested values bypass class-transformer, which would drop a key named `constructor` from them.
  const nested: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(plain)) {
    if (!fields.has(name)) errors.push({ field: path + name, detail: 'is not a known field.' });
    else if (typeof value !== 'object') scalars[name] = value;
    else if (value !== null) nested[name] = value;
  }

  const input = Object.assign(plainToInstance(type, scalars), nested);
  for (const { property, constraints } of validateSync(input, { forbidUnknownValues: false })) {
    errors.push({ field: path + property, detail: constraints?.field ?? 'is not valid.' });
  }
  return { input, errors: errors.slice(0, MAX_ERRORS) };
}

/** `path` is the prefix of the field names in errors, such as `settings.`. */
export function parse<Input extends object>(
  type: InputClass<Input>,
  plain: object,
  path = '',
): Input {
  const { input, errors } = examine(type, plain, path);
  if (errors.length > 0) throw Problem.invalid(...errors);
  return input;
}
