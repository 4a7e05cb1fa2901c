import { ApiProperty, type ApiPropertyOptions } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import { registerDecorator } from 'class-validator';

export interface FieldOptions {
  optional?: boolean;
  description?: string;
  example?: unknown;
}

export interface FieldRule {
  /** Gives the one spelling that a value is used in. It leaves alone what it cannot read. */
  normalise?: (value: unknown) => unknown;
  /** Says what is wrong with a normalised value, as the rest of a sentence about the field. */
  fault: (value: unknown) => string | undefined;
  schema: ApiPropertyOptions;
}

/** Declares a field once for all three uses: normalising, validating and the API reference. */
export function Field(
  { normalise, fault, schema }: FieldRule,
  { optional = false, ...documentation }: FieldOptions = {},
): PropertyDecorator {
  const faultOf = (value: unknown) => {
    if (value !== undefined) return fault(value);
    return optional ? undefined : 'is required.';
  };
  return (prototype, property) => {
    registerDecorator({
      name: 'field',
      target: prototype.constructor,
      propertyName: String(property),
      validator: {
        validate: (value: unknown) => faultOf(value) === undefined,
        defaultMessage: (failed) => faultOf(failed?.value) ?? '',
      },
    });
    if (normalise) Transform(({ value }) => normalise(value))(prototype, property);
    const described = { ...schema, ...documentation, required: !optional };
    ApiProperty(described as ApiPropertyOptions)(prototype, property);
  };
}
