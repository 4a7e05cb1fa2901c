import pg from 'pg';
import type { ColumnType } from './write.js';

const { TEXT, JSON: JSON_TYPE, JSONB, TIMESTAMPTZ } = pg.types.builtins;

/** The first byte of a jsonb value on the wire. */
const JSONB_VERSION = '\x01';
/** PostgreSQL counts microseconds from here. */
const EPOCH_MS = Date.UTC(2000, 0);

type Cell = string | null | undefined;

interface Column {
  type: ColumnType;
  values: unknown[];
  parameter: Buffer | string;
}

/** Room for the 32-bit size that goes before each cell, and for the five words of a header. */
const SIZE_GAP = '\0'.repeat(4);
const HEADER_GAP = SIZE_GAP.repeat(5);

/**
 * Gives a function that encodes the columns of one batch. Half of them repeat another, as ids do from
 * table to table, and are encoded only once.
 */
export function columnEncoder(): (type: ColumnType, values: unknown[]) => Buffer | string {
  const byFirstValue = new Map<unknown, Column>();
  return (type, values) => {
    const twin = byFirstValue.get(values[0]);
    if (twin?.type === type && areSame(twin.values, values)) return twin.parameter;
    const parameter = arrayParameter(type, values);
    byFirstValue.set(values[0], { type, values, parameter });
    return parameter;
  };
}

function areSame(these: unknown[], those: unknown[]): boolean {
  return these.length === those.length && these.every((value, index) => value === those[index]);
}

/**
 * One column of a batch, as a PostgreSQL array. The driver would escape each element and the server
 * unescape it, which is most of what a batch costs; in binary form neither does.
 */
function arrayParameter(type: ColumnType, values: unknown[]): Buffer | string {
  switch (type) {
    case 'text':
      return textArray(TEXT, values as Cell[]);
    case 'json':
      return textArray(JSON_TYPE, cellsOf(values, JSON.stringify));
    case 'jsonb':
      return textArray(
        JSONB,
        cellsOf(values, (value) => JSONB_VERSION + JSON.stringify(value)),
      );
    case 'timestamptz':
      return timeArray(values as (Date | null | undefined)[]);
    case 'int':
    case 'bigint':
    case 'numeric':
      return plainArray(cellsOf(values, digits));
    case 'boolean':
      return plainArray(cellsOf(values, (flag) => (flag === true ? 't' : 'f')));
  }
}

function cellsOf(values: unknown[], encode: (value: unknown) => string): Cell[] {
  return values.map((value) => (value === null || value === undefined ? null : encode(value)));
}

function digits(number: unknown): string {
  return String(Number.isSafeInteger(number) ? number : BigInt(number as bigint | string));
}

/** For values that can hold nothing which needs quoting. */
function plainArray(cells: Cell[]): string {
  return `{${cells.map((cell) => cell ?? 'NULL').join()}}`;
}

/** The whole column is encoded in one call, with gaps that are filled in afterwards. */
function textArray(elementType: number, cells: Cell[]): Buffer {
  const text = [HEADER_GAP, ...cells].join(SIZE_GAP);
  const bytes = Buffer.from(text);
  const isAscii = bytes.length === text.length;
  let at = writeHeader(bytes, elementType, cells.length);
  for (const cell of cells) {
    if (cell === null || cell === undefined) {
      at = bytes.writeInt32BE(-1, at);
    } else {
      // A cell that is not a string would shift the sizes, and `byteLength` refuses it.
      const size = isAscii && typeof cell === 'string' ? cell.length : Buffer.byteLength(cell);
      at = bytes.writeInt32BE(size, at) + size;
    }
  }
  return bytes;
}

function timeArray(times: (Date | null | undefined)[]): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_GAP.length + 12 * times.length);
  let at = writeHeader(bytes, TIMESTAMPTZ, times.length);
  for (const time of times) {
    at = bytes.writeInt32BE(time ? 8 : -1, at);
    if (time) at = bytes.writeBigInt64BE(BigInt(time.getTime() - EPOCH_MS) * 1000n, at);
  }
  return bytes.subarray(0, at);
}

/** One dimension, that it may hold nulls, its type, its length, and that it counts from 1. */
function writeHeader(bytes: Buffer, elementType: number, length: number): number {
  return [1, 1, elementType, length, 1].reduce((at, word) => bytes.writeInt32BE(word, at), 0);
}
