import { plainToInstance } from 'class-transformer';
import {
  getMetadataStorage,
  type ValidationArguments,
  type ValidatorConstraintInterface as Validator,
} from 'class-validator';
import { Problem, type FieldError } from '../http/problem.js';

export type InputClass<Input extends object = object> = new () => Input;

/** More than anyone reads, and it keeps an answer from outgrowing its request. */
const MAX_ERRORS = 20;

const validatorsByClass = new Map<InputClass, Map<string, Validator | undefined>>();

/** Each field's validator. `validateSync` would search for them among all classes on every call. */
function validatorsOf(type: InputClass): Map<string, Validator | undefined> {
  let validators = validatorsByClass.get(type);
  if (!validators) {
    const storage = getMetadataStorage();
    const fields = storage.getTargetValidationMetadatas(type, '', false, false);
    validators = new Map(
      fields.map(({ propertyName, constraintCls }) => [
        propertyName,
        storage.getTargetValidatorConstraints(constraintCls)[0]?.instance,
      ]),
    );
    validatorsByClass.set(type, validators);
  }
  return validators;
}

/** Normalises and checks plain input. A `null` counts as absent, and an unknown field is an error. */
export function examine<Input extends object>(
  type: InputClass<Input>,
  plain: object,
  path = '',
): { input: Input; errors: FieldError[] } {
  const validators = validatorsOf(type);
  const errors: FieldError[] = [];
  const scalars: Record<string, unknown> = {};
  // Nested values bypass class-transformer, which would drop a key named `constructor` from them.
  const nested: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(plain)) {
    if (!validators.has(name)) errors.push({ field: path + name, detail: 'is not a known field.' });
    else if (typeof value !== 'object') scalars[name] = value;
    else if (value !== null) nested[name] = value;
  }

  const input = Object.assign(plainToInstance(type, scalars), nested);
  validators.forEach((validator, name) => {
    const value = input[name];
    if (!validator || validator.validate(value) === true) return;
    const detail = validator.defaultMessage?.({ value } as ValidationArguments);
    errors.push({ field: path + name, detail: detail ?? 'is not valid.' });
  });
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
