import { isoDecimals, toMajorUnits } from '../../src/platform/money';

export type Assets = Record<string, number>;

function decimalsOf(currency: string, assets: Assets = {}): number | undefined {
  return Object.hasOwn(assets, currency) ? assets[currency] : isoDecimals(currency);
}

export function withSeparators(digits: string): string {
  return digits.replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `"123456"` of USD is `"1,234.56 USD"`. Decimals that are not known are never guessed. */
export function formatMoney(amount: string, currency: string, assets?: Assets): string {
  const decimals = decimalsOf(currency, assets);
  if (decimals === undefined) return `${amount} smallest units of ${currency}`;
  const [whole = '', fraction] = toMajorUnits(BigInt(amount), decimals).split('.');
  // Eighteen places, most of them zeros, are hard to read. A currency keeps all of its own.
  const places = isoDecimals(currency) === undefined ? fraction?.replace(/0+$/, '') : fraction;
  return `${withSeparators(whole)}${places ? `.${places}` : ''} ${currency}`;
}

/** What `parseMoney` reads back as the same amount. */
export function editableMoney(amount: string | undefined, currency: string, assets?: Assets) {
  const decimals = decimalsOf(currency, assets);
  return amount === undefined || decimals === undefined
    ? ''
    : toMajorUnits(BigInt(amount), decimals);
}

/** Reads what an operator typed in major units, and gives smallest units. It never rounds. */
export function parseMoney(text: string, currency: string, assets?: Assets): string {
  const decimals = decimalsOf(currency, assets);
  if (decimals === undefined) throw new Error(`The decimals of "${currency}" are not known here.`);

  const typed = text.trim();
  const [, whole, fraction = ''] = /^(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/.exec(typed) ?? [];
  if (whole === undefined) {
    throw new Error(`Write the amount like ${toMajorUnits(123456n, decimals)}, in ${currency}.`);
  }
  if (fraction.length > decimals) {
    throw new Error(`${currency} has ${decimals || 'no'} decimal places.`);
  }
  if (decimals >= 3 && /^\d+,\d{3}$/.test(typed)) {
    const [grouped, decimal] = [typed.replace(',', ''), typed.replace(',', '.')];
    throw new Error(`${typed} could be ${grouped} or ${decimal}. Write one of those.`);
  }
  return BigInt(whole.replaceAll(',', '') + fraction.padEnd(decimals, '0')).toString();
}

const UNITS_NOTE = ' (in smallest units)';
const QUOTED_AMOUNT = /(?<=^| )(-?\d+)(?: ([A-Z][A-Z0-9]+)\b|$)/g;

/** The API's sentences count in smallest units and say so. This puts them in the console's units. */
export function inMajorUnits(sentence: string, assets?: Assets): string {
  const noteAt = sentence.indexOf(UNITS_NOTE);
  if (noteAt < 0) return sentence;
  let currency = '';
  const start = sentence.slice(0, noteAt).replace(QUOTED_AMOUNT, (_all, amount, named) => {
    // "… is 5 USD, but the rail holds 7" names its currency once.
    currency = (named as string | undefined) ?? currency;
    return formatMoney(amount as string, currency, assets);
  });
  return currency ? start + sentence.slice(noteAt + UNITS_NOTE.length) : sentence;
}
