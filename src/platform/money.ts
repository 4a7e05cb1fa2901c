import currencyCodes from 'currency-codes';

/** An amount in a currency's smallest unit. */
export interface Money {
  amount: bigint;
  currency: string;
}

const AMOUNT_LIMIT = 2n ** 256n;

/** ISO 4217 lists these (metals, units of account, test codes) with no minor unit to count in. */
const NOT_MONEY = /^X(AG|AU|B[A-D]|DR|PD|PT|SU|TS|UA|XX)$/;

const ISO_DECIMALS = new Map([
  ...currencyCodes.data
    .filter(({ code }) => !NOT_MONEY.test(code))
    .map(({ code, digits }) => [code, digits] as const),
  // Assigned after the package's copy of the list was published.
  ['XCG', 2],
]);

/** The decimals of an ISO 4217 currency, or undefined for any other code. */
export function isoDecimals(currency: string): number | undefined {
  return ISO_DECIMALS.get(currency);
}

/** Reads a string of digits, or a JSON integer small enough to have been parsed exactly. */
export function parseAmount(value: unknown): bigint | undefined {
  const exact =
    typeof value === 'string'
      ? /^\d{1,78}$/.test(value)
      : typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;
  if (!exact) return undefined;
  const amount = BigInt(value as string | number);
  return amount < AMOUNT_LIMIT ? amount : undefined;
}

/** `123456n` with 2 decimals is `"1234.56"`. */
export function toMajorUnits(amount: bigint, decimals: number): string {
  if (amount < 0n) return `-${toMajorUnits(-amount, decimals)}`;
  const digits = amount.toString().padStart(decimals + 1, '0');
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}
