import { useState } from 'react';
import type { Backlog } from '../../api/types';
import { Table } from '../../ui/table';
import { durationOf, utc } from '../../ui/time';
import { countOf, titleOf } from '../../words';
import { BarChart, type Bar } from './bar-chart';

const SAMPLES = 60;

/** How long the oldest job that is due has waited for a worker, in seconds. */
export function lagOf({ outbox }: Backlog): number {
  return Math.max(0, ...outbox.map(({ lag_seconds }) => lag_seconds));
}

export function lagText(seconds: number): string {
  return seconds < 10 ? `${seconds.toFixed(1)} s` : durationOf(seconds);
}

/** The server keeps no history of its lag, so the chart is of the readings that this view has seen. */
export function OutboxLag({ backlog }: { backlog: Backlog }) {
  const [seen, setSeen] = useState<Backlog[]>([]);
  if (seen.at(-1) !== backlog) setSeen([...seen, backlog].slice(-SAMPLES));

  const bars = Array.from({ length: SAMPLES }, (_, place): Bar => {
    const reading = seen[seen.length - SAMPLES + place];
    if (!reading) return { title: '', parts: [] };
    const title = `${utc(reading.at)}: ${lagText(lagOf(reading))}`;
    // A reading of no lag still leaves a mark, to tell it from no reading.
    return { title, parts: [{ tone: 'busy', value: Math.max(lagOf(reading), 0.001) }] };
  });
  return (
    <div className="lag">
      <p className="muted">Seconds that due work has waited, while this view has been open.</p>
      <BarChart bars={bars} label={`The lag is now ${lagText(lagOf(backlog))}.`} />
      <Table
        rows={backlog.outbox}
        empty="No work is waiting."
        columns={{
          Work: ({ topic }) => titleOf(topic),
          '#Scheduled': ({ scheduled }) => countOf(scheduled),
          '#Due': ({ due }) => countOf(due),
          '#Lag': ({ lag_seconds }) => lagText(lag_seconds),
        }}
      />
    </div>
  );
}
