// Turns a statement's rows into records. One row that cannot be read for certain refuses the file.

import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { OpenConnection } from '../../connections/connections.js';
import { decimalsOf } from '../../connections/limits.js';
import { DAY_MS, endOfDay } from '../../platform/calendar.js';
import { isStorableText } from '../../platform/http/json-body.js';
import { isId } from '../../platform/ids.js';
import type { Kind, Period } from '../../rails/rail.js';
import type { Theirs } from '../records.js';
import { amountReadings, DECIMAL_MARKS, toSmallestUnits, usualMark } from './amounts.js';
import { Convention } from './convention.js';
import { DATE_ORDERS, dateReadings, dayAtIn, usualOrder } from './dates.js';
import { quoted, refuseFile, refuseRow } from './refusal.js';
import { plainName, readRows, type Row } from './table.js';
import type { StatementOptions, StatementUpload } from './upload.js';

const MAX_ID_LENGTH = 255;
const MAX_DAYS = 400;
const ROWS_A_TURN = 2_000;

type Meaning = Kind | 'ignore';

const USUAL_TYPES: Record<Meaning, string> = {
  charge: 'charge,payment,sale,capture,결제,승인',
  refund: 'refund,payment refund,cancel,환불,취소,부분취소',
  payout: 'payout,withdrawal,지급,출금',
  ignore: '',
};

interface Statement {
  records: Theirs[];
  /** From the start of its first day to the end of its last. */
  period: Period;
}

export async function readStatement(
  upload: StatementUpload,
  connection: OpenConnection,
): Promise<Statement> {
  const reader = new RowReader(upload, connection);
  const rows = (await readRows(upload)).filter((row) => !reader.ignores(row));
  if (rows.length === 0) throw refuseFile('has no rows to compare below its header.');

  await inTurns(rows, (row) => {
    reader.learn(row);
  });
  const records = await inTurns(rows, (row) => reader.read(row));
  return { records, period: reader.period() };
}

async function inTurns<Result>(rows: Row[], work: (row: Row) => Result): Promise<Result[]> {
  const results: Result[] = [];
  for (const row of rows) {
    if (results.push(work(row)) % ROWS_A_TURN === 0) await yieldTurn();
  }
  return results;
}

class RowReader {
  private readonly marks;
  private readonly orders;
  private readonly dayAt;
  private readonly types = new Map<string, Meaning>();
  private readonly dayStarts = new Map<string, Date>();

  constructor(
    private readonly options: StatementOptions,
    private readonly connection: OpenConnection,
  ) {
    this.marks = new Convention(DECIMAL_MARKS, options.decimal_mark);
    this.orders = new Convention(DATE_ORDERS, options.date_order);
    this.dayAt = dayAtIn(connection.timezone);
    const meanings = Object.keys(USUAL_TYPES) as Meaning[];
    const define = (meaning: Meaning, names = '') => {
      for (const name of names.split(',').filter(Boolean)) this.types.set(plainName(name), meaning);
    };
    for (const meaning of meanings) define(meaning, USUAL_TYPES[meaning]);
    for (const meaning of meanings) define(meaning, options[`${meaning}_types`]);
  }

  ignores({ type }: Row): boolean {
    return type !== '' && this.types.get(plainName(type)) === 'ignore';
  }

  learn(row: Row): void {
    const { currency } = this.currencyOf(row);
    this.marks.learn(amountReadings(row.amount, currency));
    if (row.fee !== '') this.marks.learn(amountReadings(row.fee, currency));
    this.orders.learn(dateReadings(row.date, this.dayAt));
  }

  read(row: Row): Theirs {
    const providerId = providerIdOf(row);
    const { currency } = this.currencyOf(row);
    const amount = this.amountOf(row, 'amount');
    const fee = /^[-–]?$/.test(row.fee) ? null : this.amountOf(row, 'fee');
    return {
      providerId,
      namedId: isId(providerId) ? providerId : null,
      refundOf: null,
      kind: this.kindOf(row, amount),
      status: 'completed',
      amount: sizeOf(amount),
      currency,
      feeAmount: fee === null ? null : sizeOf(fee),
      feeCurrency: fee === null ? null : currency,
      at: this.startOfDay(row),
      line: row.line,
    };
  }

  period(): Period {
    const [first] = [...this.dayStarts.values()].sort((a, b) => a.getTime() - b.getTime());
    const last = [...this.dayStarts.keys()].sort().at(-1);
    if (!first || !last) throw new Error('No row has been read.');
    return { from: first, to: endOfDay(last, this.connection.timezone) };
  }

  private currencyOf(row: Row): { currency: string; decimals: number } {
    const only = this.options.currency;
    const currency = row.currency.toUpperCase() || (only ?? '');
    if (currency === '') {
      throw refuseRow(row.line, 'has no currency. Remove it if it is not a transaction.');
    }
    const decimals = decimalsOf(this.connection.rail.profile, currency);
    if (decimals !== undefined && currency === (only ?? currency)) return { currency, decimals };
    const cause = decimals === undefined ? 'this connection does not take' : `is not ${only}`;
    throw refuseRow(row.line, `has the currency ${quoted(currency)}, which ${cause}.`);
  }

  private amountOf(row: Row, column: 'amount' | 'fee'): bigint {
    const cell = row[column];
    const { currency, decimals } = this.currencyOf(row);
    const refuse = (cause: string) =>
      refuseRow(row.line, `has the ${column} ${quoted(cell)}, which ${cause}`);
    const [decimal, other] = this.marks.meanings(
      amountReadings(cell, currency),
      usualMark(cell, decimals),
    );
    if (decimal === undefined) {
      const mark = this.options.decimal_mark;
      throw refuse(`is not a number like ${mark === 'comma' ? '1.234,56' : '1,234.56'}.`);
    }
    if (other !== undefined) {
      throw refuse(
        `is ambiguous: it could be ${decimal} or ${other}. Send decimal_mark=point or decimal_mark=comma.`,
      );
    }
    const amount = toSmallestUnits(decimal, decimals);
    if (amount !== undefined) return amount;
    throw refuse(`is too large or has more decimals than ${currency}, which has ${decimals}.`);
  }

  private kindOf({ type, line }: Row, amount: bigint): Theirs['kind'] {
    if (type === '') return amount < 0n ? 'outgoing' : null;
    const kind = this.types.get(plainName(type));
    if (kind === undefined || kind === 'ignore') {
      const fix = 'List it in charge_types, refund_types, payout_types or ignore_types.';
      throw refuseRow(line, `has the type ${quoted(type)}, which is not known. ${fix}`);
    }
    if (kind === 'charge' && amount < 0n)
      throw refuseRow(line, 'is a charge of less than nothing.');
    return kind;
  }

  private startOfDay({ date, line }: Row): Date {
    const refuse = (cause: string) =>
      refuseRow(line, `has the date ${quoted(date)}, which ${cause}`);
    const [day, ...others] = this.orders.meanings(dateReadings(date, this.dayAt), usualOrder(date));
    if (day === undefined) throw refuse('is not a day like 2027-01-31.');
    if (others.length > 0) {
      const days = [day, ...others].join(' or ');
      throw refuse(`is ambiguous: it could be ${days}. Send date_order=dmy, mdy or ymd.`);
    }

    let start = this.dayStarts.get(day);
    if (!start) {
      if (this.dayStarts.size === MAX_DAYS)
        throw refuseFile(`has over ${MAX_DAYS} days. Split it.`);
      const dayBefore = new Date(Date.parse(day) - DAY_MS).toISOString().slice(0, 10);
      this.dayStarts.set(day, (start = endOfDay(dayBefore, this.connection.timezone)));
    }
    return start;
  }
}

function providerIdOf({ provider_id: id, line }: Row): string {
  if (id === '') throw refuseRow(line, 'has no provider_id.');
  if (id.length > MAX_ID_LENGTH || !isStorableText(id)) {
    throw refuseRow(
      line,
      `has a provider_id that is not text of up to ${MAX_ID_LENGTH} characters.`,
    );
  }
  if (/^\d[.,]\d+E\+\d+$/i.test(id)) {
    const cause = 'which a spreadsheet has rounded. Export it again, with that column as text.';
    throw refuseRow(line, `has the provider_id ${quoted(id)}, ${cause}`);
  }
  return id;
}

/** Providers disagree on the sign of a refund or a fee. */
function sizeOf(amount: bigint): bigint {
  return amount < 0n ? -amount : amount;
}
