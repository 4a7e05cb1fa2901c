import { dayIn } from '../../platform/calendar.js';
import { parseTime } from '../../platform/input/fields.js';
import type { Readings } from './convention.js';

export const DATE_ORDERS = ['ymd', 'dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MAX_LENGTH = 60;
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

const TIME = new RegExp(
  String.raw`(?:t|,?\s+)(?<before>오전|오후)?\s*(?<hour>\d{1,2}):(?<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?` +
    String.raw`\s*(?<after>am|pm)?\s*(?<utc>z|utc|gmt)?(?:(?<hours>[+-]\d\d):?(?<minutes>\d\d)?)?$`,
);
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:\d{6})?$/;
const PARTS = /^(\d{1,4}|[a-z]+)[-/.\s년年]+(\d{1,2}|[a-z]+)[-/.,\s월月]+(\d{1,4})[.일日]?$/;

/** The day in a time zone of an RFC 3339 time, or undefined for any other text. */
type DayAt = (time: string) => string | undefined;

/** It remembers its answers, since many rows share a minute. */
export function dayAtIn(timeZone: string): DayAt {
  const dayOf = dayIn(timeZone);
  const days = new Map<string, string | undefined>();
  return (text) => {
    if (!days.has(text)) {
      const time = parseTime(text);
      days.set(text, time && dayOf(time));
    }
    return days.get(text);
  };
}

/**
 * The day that a cell means under each order of its parts, as `2027-01-02`. A time with a zone is
 * moved to the connection's by `dayAt`, and one without is taken to be there already.
 */
export function dateReadings(cell: string, dayAt: DayAt): Readings<DateOrder> {
  if (cell.length > MAX_LENGTH) return {};
  const text = cell.normalize('NFKC').toLowerCase();
  const time = TIME.exec(text);
  const date = text.slice(0, time?.index).trim();
  const [, a = '', b = '', c = ''] = COMPACT.exec(date) ?? PARTS.exec(date) ?? [];
  const days = { ymd: dayFrom(a, b, c), dmy: dayFrom(c, b, a), mdy: dayFrom(c, a, b) };

  // A year in front, or a month's name, leaves no doubt, and so says nothing about other cells.
  if (a.length === 4) days.dmy = days.mdy = days.ymd;
  else if (/[a-z]/.test(a + b)) days.ymd = days.dmy = days.mdy = days.dmy ?? days.mdy;

  const clock = time?.groups && zonedClock(time.groups);
  if (!clock) return days;
  const readings: Readings<DateOrder> = {};
  for (const order of DATE_ORDERS) readings[order] = dayAt(`${days[order]}T${clock}`);
  return readings;
}

/** Wherever a date is written with points and its year last, the day comes first. */
export function usualOrder(cell: string): DateOrder | undefined {
  return /^\d\d?\. ?\d\d?\. ?\d{4}/.test(cell) ? 'dmy' : undefined;
}

function dayFrom(year: string, month: string, day: string): string | undefined {
  if (!/^(20)?\d\d$/.test(year)) return undefined;
  const number = /^\d+$/.test(month) ? month : String(MONTHS.indexOf(month.slice(0, 3)) + 1);
  const text = `20${year.slice(-2)}-${number.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const time = Date.parse(text);
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text) ? text : undefined;
}

function zonedClock(parts: Partial<Record<string, string>>): string | undefined {
  const { before, after, hour, minute, utc, hours, minutes = '00' } = parts;
  if (utc === undefined && hours === undefined) return undefined;
  const half = before ?? after;
  const isAfternoon = half === 'pm' || half === '오후';
  const fullHour = half ? (Number(hour) % 12) + (isAfternoon ? 12 : 0) : Number(hour);
  return `${String(fullHour).padStart(2, '0')}:${minute}:00${hours ?? '+00'}:${minutes}`;
}
