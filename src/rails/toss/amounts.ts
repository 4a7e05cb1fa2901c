// Toss counts in major units, as JSON numbers: 15000 won, 181.56 dollars.

import { isoDecimals, toMajorUnits, type Money } from '../../platform/money.js';

export const CURRENCIES = ['KRW', 'JPY', 'USD'];

/** A JSON number carries any decimal of up to 15 digits exactly. */
export const MAX_AMOUNT = 10n ** 15n - 1n;

export function toTossAmount({ amount, currency }: Money): number {
  return Number(toMajorUnits(amount, isoDecimals(currency) ?? 0));
}

/** Undefined unless it is a whole number of the currency's smallest unit. It may be negative. */
export function fromTossAmount(value: unknown, currency: unknown): Money | undefined {
  if (typeof value !== 'number' || typeof currency !== 'string') return undefined;
  const decimals = isoDecimals(currency);
  if (decimals === undefined || !(Math.abs(value) * 10 ** decimals <= MAX_AMOUNT)) return undefined;
  const digits = value.toFixed(decimals);
  return Number(digits) === value
    ? { amount: BigInt(digits.replace('.', '')), currency }
    : undefined;
}
