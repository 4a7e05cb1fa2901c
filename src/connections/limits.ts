import { isObject } from '../platform/http/json-body.js';
import { Problem } from '../platform/http/problem.js';
import { IsAmount } from '../platform/input/fields.js';
import { parse } from '../platform/input/parse.js';
import { isoDecimals } from '../platform/money.js';
import type { RailProfile } from '../rails/rail.js';

export class CurrencyLimits {
  @IsAmount({ optional: true })
  max_amount?: string;

  @IsAmount({ optional: true, min: 0n })
  approval_above?: string;

  @IsAmount({ optional: true, min: 0n })
  daily_total?: string;
}

export type Limits = Partial<Record<string, CurrencyLimits>>;

/** The decimals of a currency that a connection takes, or undefined for one that it does not. */
export function decimalsOf(profile: RailProfile, currency: string): number | undefined {
  return profile.assets.get(currency) ?? (profile.fiat ? isoDecimals(currency) : undefined);
}

/** As `decimalsOf`, for a request that must be refused if the connection does not take its currency. */
export function requireCurrency(
  { name, rail }: { name: string; rail: { profile: RailProfile } },
  currency: string,
): number {
  const decimals = decimalsOf(rail.profile, currency);
  if (decimals !== undefined) return decimals;
  const detail = `${currency} is not one that the connection "${name}" takes.`;
  throw Problem.invalid({ field: 'currency', detail });
}

/** A limit under a mistyped currency would guard nothing, so each must be one that the rail takes. */
export function parseLimits(plain: object, profile: RailProfile): Limits {
  const limits: Limits = {};
  for (const [code, values] of Object.entries(plain)) {
    const field = `limits.${code}`;
    const currency = code.toUpperCase();
    if (decimalsOf(profile, currency) === undefined) {
      throw Problem.invalid({ field, detail: 'is not a currency that this connection takes.' });
    }
    if (currency in limits) throw Problem.invalid({ field, detail: 'is given twice.' });
    if (!isObject(values)) throw Problem.invalid({ field, detail: 'must be an object.' });
    limits[currency] = parse(CurrencyLimits, values, `${field}.`);
  }
  return limits;
}
