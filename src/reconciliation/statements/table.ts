// Finds the table in a statement's text, and gives the cells of the columns that matter.

import { Readable } from 'node:stream';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { CsvError, parse, type Info } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import iconv from 'iconv-lite';
import { quoted, refuseFile, refuseRow } from './refusal.js';
import type { StatementOptions, StatementUpload } from './upload.js';

const COLUMNS = ['provider_id', 'amount', 'currency', 'date', 'type', 'fee'] as const;
type Column = (typeof COLUMNS)[number];

/** `line` is where a text editor or a spreadsheet shows it, counted from 1. */
export type Row = Record<Column, string> & { line: number };

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_ROWS = 250_000;
const MAX_ROW_BYTES = 65_536;
/** It finds the usual row that is too long at once, before any is parsed. */
const LONG_LINE = new RegExp(`^.{${MAX_ROW_BYTES + 1}}`, 'm');
/** The header must be within this many rows that are not blank. */
const HEADER_WITHIN = 50;
/** Other requests get a turn after each piece of this size. */
const PIECE_BYTES = 65_536;

const LENIENT = {
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
  ltrim: true,
};
const SPLIT_NUMBER = /^\D*\d+(\.\d{3})*,\d{1,3}(\.\d+)?\D*$/;
const TOTAL = /^((sub|grand)?totals?|sum|summe|gesamt|합계|소계|총계|총합계)$/;

interface Header {
  delimiter: string;
  cells: string[];
  line: number;
  /** Where the row after it starts. */
  end: number;
}

type Parsed = { record: string[]; info: Info };

/** The spelling in which names are compared: any letter case, spacing or punctuation. */
export function plainName(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

export async function readRows(upload: StatementUpload): Promise<Row[]> {
  const bytes = Buffer.from(textOf(upload));
  const header = findHeader(bytes.subarray(0, MAX_ROW_BYTES), upload);
  const places = COLUMNS.map((column) => [column, placeOf(column, header, upload)] as const);
  const headerText = header.cells.join();
  const amountPlaces = [placeOf('amount', header, upload), placeOf('fee', header, upload)];

  const rows: Row[] = [];
  for await (const { cells, line } of rowsBelow(header, bytes)) {
    const row = { line } as Row;
    for (const [column, place] of places) row[column] = cells[place] ?? '';
    checkCells(cells, line, header);
    if (isRemark(row, cells) || cells.join() === headerText) continue;
    if (isSplit(cells, header, amountPlaces)) {
      const fix = `Put quotes around a value that holds ${quoted(header.delimiter)}.`;
      throw refuseRow(line, `has more cells than the header. ${fix}`);
    }
    rows.push(row);
  }
  return rows;
}

// Node's own TextDecoder knows only the EUC-KR part of CP949, and turns the rest into other letters.
function textOf({ file, charset = 'utf-8' }: StatementUpload): string {
  const text = iconv.decode(file, charset).replace(/\r\n?/g, '\n');
  if (text.includes('\uFFFD') || text.includes('\0')) {
    throw refuseFile(
      `is not ${charset} text. Save it as CSV in UTF-8, or name its encoding, as in charset=cp949 or charset=utf-16.`,
    );
  }
  if (LONG_LINE.test(text)) throw refuseFile(`has a row of over ${MAX_ROW_BYTES} bytes.`);
  return text;
}

function nameOf(column: Column, options: StatementOptions): string {
  return options[`${column}_column`] ?? column;
}

function isRequired(column: Column, options: StatementOptions): boolean {
  if (options[`${column}_column`] !== undefined) return true;
  return column === 'currency' ? !options.currency : column !== 'type' && column !== 'fee';
}

/** The header is the first row that, under one of the delimiters, has every column that is needed. */
function findHeader(head: Buffer, options: StatementOptions): Header {
  const required = COLUMNS.filter((column) => isRequired(column, options));
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const settings = { ...LENIENT, delimiter, info: true, to: HEADER_WITHIN };
    const parsed = parseAtOnce(head, { ...settings, skip_records_with_error: true });
    return (parsed as unknown as Parsed[]).map(({ record, info }) => {
      const names = record.map(plainName);
      const lacks = required.filter((each) => !names.includes(plainName(nameOf(each, options))));
      return { delimiter, cells: record.map(cleaned), line: info.lines, end: info.bytes, lacks };
    });
  });
  const [best] = candidates.sort(
    (a, b) => a.lacks.length - b.lacks.length || (a.lacks.length && widthOf(b) - widthOf(a)),
  );
  if (!best || widthOf(best) === 0) throw refuseFile('is empty.');
  if (best.lacks.length === 0) return best;

  const wanted = best.lacks.map((column) => quoted(nameOf(column, options))).join(', ');
  const shown = best.cells.slice(0, 30).map(quoted).join(', ');
  const fix = best.lacks.map((column) => `${column}_column`).join(', ');
  throw refuseFile(
    `has no header with ${wanted}. Row ${best.line} has ${shown}. Name the file's own headers in ${fix}.`,
  );
}

function widthOf({ cells }: Header): number {
  return cells.filter(Boolean).length;
}

function placeOf(column: Column, { cells, line }: Header, options: StatementOptions): number {
  const name = nameOf(column, options);
  const names = cells.map(plainName);
  const place = names.indexOf(plainName(name));
  if (place === names.lastIndexOf(plainName(name))) return place;
  throw refuseRow(line, `has two columns named ${quoted(name)}. Remove or rename one.`);
}

async function* rowsBelow(header: Header, bytes: Buffer) {
  const { delimiter, end } = header;
  // Delimiters past that many are taken as text, and so count towards the size of their row.
  const limits = { max_record_size: MAX_ROW_BYTES, ignore_last_delimiters: MAX_ROW_BYTES };
  const parser = parse({ ...LENIENT, ...limits, delimiter, info: true });
  let count = 0;
  try {
    for await (const parsed of Readable.from(pieces(bytes.subarray(end))).pipe(parser)) {
      const { record, info } = parsed as Parsed;
      if ((count += 1) > MAX_ROWS) throw refuseFile(`has over ${MAX_ROWS} rows. Split it by day.`);
      yield { cells: record.map(cleaned), line: header.line + info.lines };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = header.line + parser.info.records + parser.info.empty_lines + 1;
    throw refuseRow(
      line,
      `has a quotation mark that is not closed, or over ${MAX_ROW_BYTES} bytes.`,
    );
  }
}

async function* pieces(bytes: Buffer) {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    yield bytes.subarray(start, start + PIECE_BYTES);
    await yieldTurn();
  }
}

/** Without padding, and without the marks that make a spreadsheet keep a value as text. */
function cleaned(cell: string): string {
  return cell.trim().replace(/^(?:=?"(.*)"|'(.*))$/, '$1$2');
}

/** Refuses a cell that hides rows, which would otherwise be left out without a word. */
function checkCells(cells: string[], line: number, header: Header): void {
  const { delimiter } = header;
  const filled = cells.filter(Boolean);
  const [first = ''] = filled;
  const isRowBy = (other: string) => first.split(other).length >= widthOf(header);
  if (filled.length === 1 && DELIMITERS.some(isRowBy)) {
    throw refuseRow(line, `is not split into cells by ${quoted(delimiter)}, as the header is.`);
  }
  // The parser keeps an opening quotation mark only if the next one did not end the cell.
  const runaway = filled.find((cell) => cell.startsWith('"') && cell.includes('\n'));
  if (runaway?.includes(delimiter)) {
    const start = line - runaway.split('\n').length + 1;
    throw refuseRow(start, 'has a quotation mark that is not closed.');
  }
}

/** An empty row, a total, or a sentence under the table. */
function isRemark(row: Row, cells: string[]): boolean {
  const [first, ...others] = cells.filter(Boolean);
  if (first === undefined) return true;
  if (others.length === 0 && /\s/.test(first)) return true;
  return TOTAL.test(plainName(/\d/.test(row.date) ? row.provider_id : first));
}

/**
 * An amount such as 1,234.56 with no quotes around it becomes two cells, and would be read as 1. A
 * row that only ends in a spare delimiter is harmless.
 */
function isSplit(cells: string[], header: Header, amountPlaces: number[]): boolean {
  if (cells.slice(header.cells.findLastIndex(Boolean) + 1).some(Boolean)) return true;
  if (header.delimiter !== ',' || cells.length <= header.cells.length) return false;
  return amountPlaces.some((place) => SPLIT_NUMBER.test(`${cells[place]},${cells[place + 1]}`));
}
