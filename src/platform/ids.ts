import { randomInt } from 'node:crypto';
import { V7Generator } from 'uuidv7';

export type IdPrefix =
  | 'adj'
  | 'att'
  | 'aud'
  | 'case'
  | 'con'
  | 'del'
  | 'dis'
  | 'evt'
  | 'key'
  | 'mer'
  | 'opr'
  | 'pay'
  | 'rec'
  | 'ref'
  | 'req'
  | 'set'
  | 'whe';

const ID = /^[a-z]{3,4}_[0-9a-f]{32}$/;

// `randomInt` draws on a large pool. The library's own source asks the system every few ids.
const uuids = new V7Generator({ nextUint32: () => randomInt(2 ** 32) });
const scratch = Buffer.alloc(16);

/** A prefix and a UUIDv7, so that ids of one kind sort by the time they were made. */
export function newId(prefix: IdPrefix): string {
  scratch.set(uuids.generate().bytes);
  return `${prefix}_${scratch.toString('hex')}`;
}

export function isId(value: unknown, prefix?: IdPrefix): value is string {
  return typeof value === 'string' && ID.test(value) && value.startsWith(prefix ?? '');
}

/** The time that an id carries. A row that takes it as `created_at` can be ranged by its id. */
export function timeOf(id: string): Date {
  return new Date(parseInt(id.slice(-32, -20), 16));
}

/** Sorts after every id made before `time`, and before every id made at or after it. */
export function idFloor(prefix: IdPrefix, time: Date): string {
  return `${prefix}_${Math.max(0, time.getTime()).toString(16).padStart(12, '0')}`;
}
