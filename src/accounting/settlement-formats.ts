// A settlement as text, a page of lines at a time, so that its size never decides the memory used.

import { stringify } from 'csv-stringify/sync';
import { dayIn } from '../platform/calendar.js';
import { toMajorUnits } from '../platform/money.js';
import type { Line } from './settlement-lines.js';
import { settlementView, type Settlement } from './settlement.entity.js';

type Pages = AsyncIterable<Line[]>;

export function lineView(line: Line, date: string) {
  const { at, type, sourceId, paymentId, reference, providerId, gross, fee } = line;
  return {
    date,
    at,
    type,
    source_id: sourceId,
    payment_id: paymentId,
    reference,
    provider_id: providerId,
    gross: gross.toString(),
    fee: fee.toString(),
    net: (gross - fee).toString(),
  };
}

export async function* asJson(settlement: Settlement, pages: Pages): AsyncGenerator<string> {
  const dayOf = dayIn(settlement.timezone);
  yield `${JSON.stringify(settlementView(settlement)).slice(0, -1)},"lines":[`;
  let separator = '';
  for await (const lines of pages) {
    yield separator + lines.map((line) => JSON.stringify(lineView(line, dayOf(line.at)))).join();
    separator = ',';
  }
  yield ']}';
}

export const COLUMNS = [
  'date',
  'type',
  'reference',
  'provider_id',
  'gross',
  'fee',
  'net',
  'balance',
  'currency',
  'source_id',
] as const;
const CSV = { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ } as const;

function toCsv(rows: Partial<Record<(typeof COLUMNS)[number], string | null>>[]): string {
  const cells = rows.map((row) => COLUMNS.map((column) => row[column]));
  return stringify(cells, CSV);
}

/** The opening and closing rows fill only `balance`, so the other columns can be summed whole. */
export async function* asCsv(settlement: Settlement, pages: Pages): AsyncGenerator<string> {
  const { currency, decimals, timezone } = settlement;
  const dayOf = dayIn(timezone);
  const major = (amount: bigint) => toMajorUnits(amount, decimals);
  let balance = settlement.openingBalance;
  const standing = (type: string) => ({ type, balance: major(balance), currency });

  // Without the byte order mark, Excel reads the file in the machine's legacy encoding.
  yield stringify([COLUMNS], { ...CSV, bom: true }) + toCsv([standing('opening_balance')]);
  for await (const lines of pages) {
    const rows = lines.map(({ at, type, sourceId, reference, providerId, gross, fee }) => {
      balance += gross - fee;
      return {
        date: dayOf(at),
        type,
        reference: reference && inert(reference),
        provider_id: providerId && inert(providerId),
        gross: major(gross),
        fee: major(fee),
        net: major(gross - fee),
        balance: major(balance),
        currency,
        source_id: sourceId,
      };
    });
    yield toCsv(rows);
  }
  yield toCsv([standing('closing_balance')]);
}

/**
 * Where a spreadsheet could see a formula begin. One that is set to another separator starts a cell
 * after a semicolon, tab or line break, even within quotes.
 */
const FORMULA_START = /(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r\n])/g;

export function inert(text: string): string {
  return text.replace(FORMULA_START, "'");
}
