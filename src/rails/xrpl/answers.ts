// Each of these gives one field of a server's answer, or throws. A guess could pass for proof.

import { isObject } from '../../platform/http/json-body.js';
import { RailError } from '../provider-call.js';

const DROPS_IN_XRP = 1_000_000;

function unreadable(): RailError {
  return new RailError("The server's answer cannot be read.");
}

export function object(value: unknown): Record<string, unknown> {
  if (!isObject(value)) throw unreadable();
  return value;
}

export function objects(value: unknown): Record<string, unknown>[] {
  if (!Array.isArray(value)) throw unreadable();
  return value.map(object);
}

/** A hash, an address or a code: one word, and so safe to store and to show. */
export function text(value: unknown): string {
  if (typeof value !== 'string' || !/^\w{1,64}$/.test(value)) throw unreadable();
  return value;
}

export function number(value: unknown): number {
  if (typeof value !== 'number' || value < 0 || value > Number.MAX_SAFE_INTEGER) throw unreadable();
  return value;
}

export function integer(value: unknown): number {
  if (!Number.isInteger(value)) throw unreadable();
  return number(value);
}

export function drops(value: unknown): bigint {
  if (typeof value !== 'string' || !/^\d{1,18}$/.test(value)) throw unreadable();
  return BigInt(value);
}

/** `server_info` gives fees and reserves in XRP, as JSON numbers. */
export function xrpAsDrops(value: unknown): bigint {
  return BigInt(Math.round(number(value) * DROPS_IN_XRP));
}
