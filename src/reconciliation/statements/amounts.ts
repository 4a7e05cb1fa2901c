import { parseAmount } from '../../platform/money.js';
import type { Readings } from './convention.js';

export const DECIMAL_MARKS = ['point', 'comma'] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

/** Longer than any amount below 2^256, however it is grouped. */
const MAX_LENGTH = 160;

/** Groups are of three digits, or in India of two before the last. */
function numberWith(decimal: string, group: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?<by>[${group} '’])(?:(?:\\d{3}\\k<by>)*|(?:\\d{2}\\k<by>)*)\\d{3}`;
  return new RegExp(`^(?=.*\\d)(?<whole>${grouped}|\\d*)(?:[${decimal}](?<fraction>\\d*))?$`);
}

const NUMBERS = { point: numberWith('.', ','), comma: numberWith(',', '.') };
const NEGATIVE = /^\((.*)\)$|^[-−–](.*)$|^(.*)[-−]$/;
/** In CP949 the won sign is a backslash. */
const SYMBOL = /^(?:[A-Z]{0,2}\p{Sc}|\\)|[\p{Sc}원円]$/u;

/** What a cell means under each decimal mark, as a plain decimal such as `-1234.5`. */
export function amountReadings(cell: string, currency: string): Readings<DecimalMark> {
  if (cell.length > MAX_LENGTH) return {};
  const bare = (text: string) => text.replace(currency, '').trim().replace(SYMBOL, '').trim();
  const signed = bare(cell.normalize('NFKC').toUpperCase());
  const negative = NEGATIVE.exec(signed);
  const digits = bare(negative ? negative.slice(1).join('') : signed.replace(/^\+/, ''));

  const readings: Readings<DecimalMark> = {};
  for (const mark of DECIMAL_MARKS) {
    const { whole, fraction = '' } = NUMBERS[mark].exec(digits)?.groups ?? {};
    if (whole === undefined) continue;
    const decimals = fraction.replace(/0+$/, '');
    const size = `${BigInt(whole.replace(/\D/g, ''))}${decimals && `.${decimals}`}`;
    readings[mark] = negative ? `-${size}` : size;
  }
  return readings;
}

/** In a currency with no decimals, `15,000` and `15.000` are both fifteen thousand. */
export function usualMark(cell: string, decimals: number): DecimalMark | undefined {
  if (decimals > 0) return undefined;
  if (/,\d{3}(?!\d)/.test(cell)) return 'point';
  return /\.\d{3}(?!\d)/.test(cell) ? 'comma' : undefined;
}

/** Undefined if it has more decimals than the currency, or is too large. Nothing is rounded. */
export function toSmallestUnits(decimal: string, decimals: number): bigint | undefined {
  const [whole = '', fraction = ''] = decimal.replace('-', '').split('.');
  if (fraction.length > decimals) return undefined;
  const size = parseAmount(BigInt(whole + fraction.padEnd(decimals, '0')).toString());
  return size !== undefined && decimal.startsWith('-') ? -size : size;
}
