import type { Bucket, Status } from '../../api/types';
import type { Tone } from '../../ui/badge';
import { Table } from '../../ui/table';
import { utc } from '../../ui/time';
import { countOf, sumOf } from '../../words';
import { BarChart, type Bar } from './bar-chart';

const OUTCOMES: { name: string; tone: Tone; statuses: Status[] }[] = [
  { name: 'Completed', tone: 'good', statuses: ['completed'] },
  { name: 'Under way', tone: 'busy', statuses: ['held', 'accepted', 'processing', 'confirmed'] },
  { name: 'Unknown', tone: 'warn', statuses: ['unknown'] },
  { name: 'Failed', tone: 'bad', statuses: ['failed'] },
  { name: 'Canceled', tone: 'quiet', statuses: ['canceled'] },
];

const HOUR_MS = 3_600_000;

function countIn(buckets: Bucket[], statuses: Status[]): number {
  return sumOf(buckets, ({ counts }) => sumOf(statuses, (status) => counts[status]));
}

function inWords(buckets: Bucket[]): string {
  return OUTCOMES.map(({ name, statuses }) => `${name} ${countIn(buckets, statuses)}`).join(', ');
}

/** A tick on each midnight of a week, and on every sixth bar of anything shorter. */
function tickOf({ from, to }: Bucket): string | undefined {
  const [start, length] = [Date.parse(from), Date.parse(to) - Date.parse(from)];
  if (length > HOUR_MS) return from.includes('T00') ? from.slice(5, 10) : undefined;
  return (start / length) % 6 === 0 ? from.slice(11, 16) : undefined;
}

export function VolumeChart({ buckets }: { buckets: Bucket[] }) {
  const bars = buckets.map((bucket): Bar => ({
    title: `From ${utc(bucket.from)}: ${inWords([bucket])}`,
    tick: tickOf(bucket),
    parts: OUTCOMES.map(({ tone, statuses }) => ({ tone, value: countIn([bucket], statuses) })),
  }));
  const counts = OUTCOMES.map(
    ({ name, statuses }) =>
      [`#${name}`, (bucket: Bucket) => countOf(countIn([bucket], statuses))] as const,
  );
  return (
    <>
      <ul className="legend">
        {OUTCOMES.map(({ name, tone, statuses }) => (
          <li key={name} className={tone}>
            {name} <strong>{countOf(countIn(buckets, statuses))}</strong>
          </li>
        ))}
      </ul>
      <BarChart bars={bars} label={`Payments over time. ${inWords(buckets)}.`} />
      <details className="numbers">
        <summary>By when they were accepted (UTC) and their status now. Show the numbers</summary>
        <Table
          rows={buckets.filter(({ total }) => total > 0)}
          columns={{ From: ({ from }) => utc(from), ...Object.fromEntries(counts) }}
          empty="No payments in this time."
        />
      </details>
    </>
  );
}
