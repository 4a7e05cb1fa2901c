import { MIMEType } from 'node:util';
import { ApiHideProperty } from '@nestjs/swagger';
import { Allow } from 'class-validator';
import type { Request } from 'express';
import iconv from 'iconv-lite';
import { bodyReader } from '../../platform/http/json-body.js';
import { Problem } from '../../platform/http/problem.js';
import { Field } from '../../platform/input/field.js';
import { IsCurrency, IsOneOf, IsText } from '../../platform/input/fields.js';
import { sha256 } from '../../platform/secrets.js';
import { DECIMAL_MARKS, type DecimalMark } from './amounts.js';
import { DATE_ORDERS, type DateOrder } from './dates.js';

const readFile = bodyReader(16 * 1024 * 1024);

/** Browsers on Windows call a CSV file Excel's. */
const CSV_TYPES =
  /^(text\/(csv|plain|tab-separated-values)|application\/(csv|vnd\.ms-excel)) *(;|$)/i;

const optional = true;

function IsHeader(column: string): PropertyDecorator {
  return IsText({ max: 200, optional, description: `The file's header for \`${column}\`.` });
}

function AreTypes(meaning: string): PropertyDecorator {
  return IsText({ max: 2000, optional, description: `Comma-separated types that ${meaning}.` });
}

/** How to read a statement. These are the route's query parameters. */
export class StatementOptions {
  @IsHeader('provider_id') provider_id_column?: string;
  @IsHeader('amount') amount_column?: string;
  @IsHeader('currency') currency_column?: string;
  @IsHeader('date') date_column?: string;
  @IsHeader('type') type_column?: string;
  @IsHeader('fee') fee_column?: string;

  @AreTypes('mean a charge') charge_types?: string;
  @AreTypes('mean a refund') refund_types?: string;
  @AreTypes('mean a payout') payout_types?: string;
  @AreTypes('are left out') ignore_types?: string;

  @IsCurrency({ optional, description: 'The only currency that the file covers.' })
  currency?: string;

  @IsOneOf(DECIMAL_MARKS, { optional, description: 'Needed only if the file does not show it.' })
  decimal_mark?: DecimalMark;

  @IsOneOf(DATE_ORDERS, { optional, description: 'Needed only if the file does not show it.' })
  date_order?: DateOrder;

  @Field(
    {
      normalise: (name) => (typeof name === 'string' ? name.toLowerCase() : name),
      fault: (name) =>
        typeof name === 'string' && iconv.encodingExists(name)
          ? undefined
          : 'must name an encoding, such as utf-8, cp949, windows-1252 or utf-16.',
      schema: { type: String },
    },
    { optional, description: 'Default: the charset of the Content-Type header, or UTF-8.' },
  )
  charset?: string;
}

export class StatementUpload extends StatementOptions {
  @Allow()
  @ApiHideProperty()
  file!: Buffer;
}

export async function readUpload(request: Request): Promise<object> {
  const type = request.headers['content-type'] ?? '';
  if (!CSV_TYPES.test(type)) {
    throw new Problem(415, 'unsupported_media_type', 'Send the file as Content-Type: text/csv.');
  }
  const charset = new MIMEType(type).params.get('charset') ?? 'utf-8';
  return { charset, ...request.query, file: await readFile(request) };
}

/** The options and the file's digest are what tells one upload from another. */
export function essenceOf({ file, ...options }: StatementUpload): object {
  return { ...options, file: sha256(file).toString('hex') };
}
