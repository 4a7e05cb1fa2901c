import { useSyncExternalStore } from 'react';

const UNITS = [
  ['d', 86_400],
  ['h', 3_600],
  ['min', 60],
] as const;

export function durationOf(seconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ['s', 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** Times are in UTC, so that a link, a log and a colleague elsewhere all read the same. */
export function utc(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;
}

/** The value of a `datetime-local` field, read as UTC. */
export function fromTimeField(value: string | undefined): string | undefined {
  return value ? `${value.slice(0, 16)}:00Z` : undefined;
}

export function toTimeField(daysFromNow: number): string {
  return new Date(Date.now() + daysFromNow * 86_400_000).toISOString().slice(0, 16);
}

export function Time({ at }: { at: string }) {
  return <time dateTime={at}>{utc(at)}</time>;
}

function everySecond(tick: () => void): () => void {
  const timer = setInterval(tick, 1_000);
  return () => {
    clearInterval(timer);
  };
}

/** "3 min ago" or "in 5 s", kept up to date. */
export function Relative({ at }: { at: string }) {
  const now = useSyncExternalStore(everySecond, () => Math.floor(Date.now() / 1_000));
  const ahead = Math.floor(Date.parse(at) / 1_000) - now;
  const span = durationOf(Math.abs(ahead));
  return (
    <time dateTime={at} title={utc(at)}>
      {ahead === 0 ? 'now' : ahead > 0 ? `in ${span}` : `${span} ago`}
    </time>
  );
}
