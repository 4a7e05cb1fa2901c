import pg from 'pg';
import type { ColumnType } from './write.js';

const { TEXT, JSON: JSON_TYPE, JSONB, BYTEA } = pg.types.builtins;

/** The first byte of a jsonb value on the wire. */
const JSONB_VERSION = '\x01';

type Cell = string | Buffer | null;

/**
 * One column of a batch, as a PostgreSQL array. The driver would escape each element and the server
 * unescape it, which is most of what a batch costs; in binary form neither does.
 */
export function arrayParameter(type: ColumnType, values: unknown[]): Buffer | string {
  const cells = (encode: (value: unknown) => Cell) =>
    values.map((value) => (value === null || value === undefined ? null : encode(value)));
  switch (type) {
    case 'text':
      return binaryArray(TEXT, cells(String));
    case 'bytea':
      return binaryArray(
        BYTEA,
        cells((bytes) => bytes as Buffer),
      );
    case 'json':
      return binaryArray(
        JSON_TYPE,
        cells((value) => JSON.stringify(value)),
      );
    case 'jsonb':
      return binaryArray(
        JSONB,
        cells((value) => JSONB_VERSION + JSON.stringify(value)),
      );
    case 'timestamptz':
      return plainArray(cells((time) => (time as Date).toISOString()));
    case 'int':
    case 'bigint':
    case 'numeric':
      return plainArray(cells((number) => BigInt(number as bigint | number | string).toString()));
    case 'boolean':
      return plainArray(cells((flag) => (flag === true ? 't' : 'f')));
  }
}

/** For values that can hold nothing which needs quoting. */
function plainArray(cells: Cell[]): string {
  return `{${cells.map((cell) => cell ?? 'NULL').join()}}`;
}

/** A header of dimensions, null flag, element type, length and lower bound, then each cell after its size. */
function binaryArray(elementType: number, cells: Cell[]): Buffer {
  const header = [1, 1, elementType, cells.length, 1];
  const mostBytes = cells.reduce(
    (sum, cell) => sum + 4 + (cell?.length ?? 0) * 3,
    header.length * 4,
  );
  const bytes = Buffer.allocUnsafe(mostBytes);
  let end = header.reduce((at, word) => bytes.writeInt32BE(word, at), 0);
  for (const cell of cells) {
    const start = end + 4;
    const size = typeof cell === 'string' ? bytes.write(cell, start) : cell?.copy(bytes, start);
    bytes.writeInt32BE(size ?? -1, end);
    end = start + (size ?? 0);
  }
  return bytes.subarray(0, end);
}
