import { isISO8601, isRFC3339 } from 'class-validator';
import { isObject, isStorableText } from '../http/json-body.js';
import { isId, type IdPrefix } from '../ids.js';
import { parseAmount } from '../money.js';
import { Field, type FieldOptions } from './field.js';

const MAX_METADATA_ENTRIES = 50;
const MAX_METADATA_NAME = 255;
const MAX_METADATA_VALUE = 500;

export const CURRENCY_CODE = /^[A-Z][A-Z0-9]{1,11}$/;

/** Counts characters as people do, so that an emoji is one and not two. */
function isLongerThan(text: string, max: number): boolean {
  return text.length > max && Array.from(text).length > max;
}

interface TextOptions extends FieldOptions {
  max: number;
  format?: { pattern: RegExp; hint: string };
}

export function IsText({ max, format, ...options }: TextOptions): PropertyDecorator {
  const fault = (value: unknown) => {
    if (typeof value !== 'string' || !isStorableText(value)) return 'must be text.';
    if (value.trim() === '') return 'must not be empty.';
    if (isLongerThan(value, max)) return `must be at most ${max} characters.`;
    return !format || format.pattern.test(value) ? undefined : `must be ${format.hint}.`;
  };
  return Field({ fault, schema: { type: String, maxLength: max } }, options);
}

export function IsOneOf(choices: readonly string[], options?: FieldOptions): PropertyDecorator {
  const fault = (value: unknown) =>
    choices.includes(value as string) ? undefined : `must be one of: ${choices.join(', ')}.`;
  return Field({ fault, schema: { type: String, enum: [...choices] } }, options);
}

export function IsId({
  prefix,
  ...options
}: FieldOptions & { prefix?: IdPrefix }): PropertyDecorator {
  const hint = prefix ? `an id that starts with ${prefix}_` : 'a value that this API returned';
  const fault = (value: unknown) => (isId(value, prefix) ? undefined : `must be ${hint}.`);
  return Field({ fault, schema: { type: String } }, options);
}

export function IsBoolean(options?: FieldOptions): PropertyDecorator {
  const fault = (value: unknown) =>
    typeof value === 'boolean' ? undefined : 'must be true or false.';
  return Field({ fault, schema: { type: Boolean } }, options);
}

/** A string of digits counts too, since a query has nothing but strings. */
export function IsInteger({
  min,
  max,
  ...options
}: FieldOptions & { min: number; max: number }): PropertyDecorator {
  return Field(
    {
      normalise: (value) => (typeof value === 'string' && /^\d+$/.test(value) ? +value : value),
      fault: (value) =>
        typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max
          ? undefined
          : `must be a whole number from ${min} to ${max}.`,
      schema: { type: 'integer', minimum: min, maximum: max },
    },
    options,
  );
}

/** Normalised to a string of digits with no leading zero. */
export function IsAmount({
  min = 1n,
  ...options
}: FieldOptions & { min?: 0n | 1n } = {}): PropertyDecorator {
  return Field(
    {
      normalise: (value) => parseAmount(value)?.toString() ?? value,
      fault: (value) =>
        (parseAmount(value) ?? -1n) >= min
          ? undefined
          : `must be a ${min ? 'positive ' : ''}whole number of the currency's smallest unit, below 2^256. ` +
            'Send a string of digits, such as "1050" for 10.50 USD.',
      schema: { type: String, pattern: '^[0-9]+$', example: '15000' },
    },
    options,
  );
}

export function IsCurrency(options?: FieldOptions): PropertyDecorator {
  return Field(
    {
      normalise: (value) =>
        typeof value === 'string' && /^\w+$/.test(value) ? value.toUpperCase() : value,
      fault: (value) =>
        typeof value === 'string' && CURRENCY_CODE.test(value)
          ? undefined
          : 'must be a currency code, such as "USD".',
      schema: { type: String, example: 'KRW' },
    },
    options,
  );
}

/** Reads an RFC 3339 time, refusing days such as 30 February that `Date` would roll over. */
export function parseTime(value: unknown): Date | undefined {
  if (typeof value !== 'string' || !isRFC3339(value)) return undefined;
  const time = new Date(value);
  const year = time.getUTCFullYear();
  return year >= 1 && year <= 9999 && isISO8601(value.slice(0, 10), { strict: true })
    ? time
    : undefined;
}

/** Normalised to a `Date`. */
export function IsTime(options?: FieldOptions): PropertyDecorator {
  return Field(
    {
      normalise: (value) => parseTime(value) ?? value,
      fault: (value) =>
        value instanceof Date
          ? undefined
          : 'must be an RFC 3339 time with its offset, such as "2027-01-02T09:30:00Z".',
      schema: { type: String, format: 'date-time' },
    },
    options,
  );
}

export function IsHttpUrl(options?: FieldOptions): PropertyDecorator {
  const fault = (value: unknown) => {
    const url = typeof value === 'string' && value.length <= 2048 ? URL.parse(value) : null;
    if (!url || !['http:', 'https:'].includes(url.protocol)) return 'must be an http or https URL.';
    return url.username || url.password ? 'must not hold a user name or password.' : undefined;
  };
  return Field({ fault, schema: { type: String, format: 'uri' } }, options);
}

/** Any JSON object. Whoever uses it checks what is inside. */
export function IsObject(options?: FieldOptions): PropertyDecorator {
  const fault = (value: unknown) => (isObject(value) ? undefined : 'must be an object.');
  return Field({ fault, schema: { type: 'object', additionalProperties: true } }, options);
}

export function IsMetadata(options?: FieldOptions): PropertyDecorator {
  const fault = (value: unknown) => {
    if (!isObject(value)) return 'must be an object of strings.';
    const entries = Object.entries(value);
    if (entries.length > MAX_METADATA_ENTRIES) {
      return `must have at most ${MAX_METADATA_ENTRIES} values.`;
    }
    for (const [name, text] of entries) {
      if (isLongerThan(name, MAX_METADATA_NAME)) {
        return `must have names of at most ${MAX_METADATA_NAME} characters.`;
      }
      if (typeof text !== 'string' || isLongerThan(text, MAX_METADATA_VALUE)) {
        return `must have strings of at most ${MAX_METADATA_VALUE} characters; "${name}" is not one.`;
      }
    }
    return undefined;
  };
  const schema = { type: 'object', additionalProperties: { type: 'string' } } as const;
  return Field({ fault, schema }, options);
}
