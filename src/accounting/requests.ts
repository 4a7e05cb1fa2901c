import { PageQuery } from '../platform/http/page.js';
import { Field } from '../platform/input/field.js';
import { IsCurrency, IsId, IsOneOf, IsText, parseTime } from '../platform/input/fields.js';

const optional = true;

/** Names one set of books: a connection's, in one currency. */
export class BooksFields {
  @IsId({ prefix: 'con' })
  connection_id!: string;

  @IsCurrency()
  currency!: string;
}

function isDay(value: unknown): boolean {
  return typeof value === 'string' && /^[1-8]/.test(value) && !!parseTime(`${value}T00:00:00Z`);
}

export class CreateSettlement extends BooksFields {
  @Field(
    {
      normalise: (value) => parseTime(value) ?? value,
      fault: (value) =>
        value instanceof Date || isDay(value)
          ? undefined
          : 'must be a date, such as "2027-01-31", or an RFC 3339 time with its offset.',
      schema: { type: String, example: '2027-01-31' },
    },
    { description: "A time, or a date for that day's end in the connection's time zone." },
  )
  until!: Date | string;

  @IsText({ max: 1000, optional, description: 'A note for the audit log.' })
  reason?: string;
}

export class BooksQuery extends PageQuery {
  @IsId({ prefix: 'con', optional })
  connection_id?: string;

  @IsCurrency({ optional })
  currency?: string;
}

export class FormatQuery {
  @IsOneOf(['json', 'csv'], { optional, description: 'Without it, the Accept header decides.' })
  format?: 'json' | 'csv';
}
