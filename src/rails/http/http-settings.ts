import { isObject } from '../../platform/http/json-body.js';
import { Field } from '../../platform/input/field.js';
import {
  CURRENCY_CODE,
  IsBoolean,
  IsHttpUrl,
  IsInteger,
  IsText,
} from '../../platform/input/fields.js';
import { isoDecimals } from '../../platform/money.js';

const MAX_DECIMALS = 36;

function assetsFault(assets: unknown): string | undefined {
  const usable = ([code, decimals]: [string, unknown]) =>
    CURRENCY_CODE.test(code.toUpperCase()) &&
    isoDecimals(code.toUpperCase()) === undefined &&
    typeof decimals === 'number' &&
    Number.isInteger(decimals) &&
    decimals >= 0 &&
    decimals <= MAX_DECIMALS;
  return isObject(assets) && Object.entries(assets).every(usable)
    ? undefined
    : 'must give the decimals of codes that are not in ISO 4217, such as {"USDC": 6}.';
}

export class HttpSettings {
  @IsHttpUrl()
  url!: string;

  @IsText({ max: 4096, format: { pattern: /^[\x21-\x7e]+$/, hint: 'ASCII with no spaces' } })
  token!: string;

  @IsInteger({ min: 50, max: 300_000, optional: true })
  timeout_ms?: number;

  @Field({ fault: assetsFault, schema: { type: Object } }, { optional: true })
  assets?: Record<string, number>;

  @IsInteger({ min: 1, max: 2048, optional: true })
  concurrency?: number;

  @IsBoolean({ optional: true })
  livemode?: boolean;
}
