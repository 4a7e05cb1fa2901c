import { Fragment, useState } from 'react';
import { Actions } from '../../actions/actions';
import { replay } from '../../actions/webhook-actions';
import type { Entry, Operation, Story } from '../../api/types';
import { withSeparators } from '../../money';
import { Badge } from '../../ui/badge';
import { RecordFacts } from '../../ui/facts';

/** Each kind has a word, a colour and a drawing of its own. */
const KINDS: Record<Entry['kind'], { label: string; drawing: string }> = {
  acceptance: { label: 'Acceptance', drawing: 'M8 3v7M5 7l3 3 3-3M3 13h10' },
  attempt: { label: 'Attempt', drawing: 'M4 12l8-8M6 4h6v6' },
  observation: { label: 'Observation', drawing: 'M2 8q6-8 12 0q-6 8-12 0M8 7.500v1' },
  transition: { label: 'Transition', drawing: 'M4 4l4 4-4 4M9 4l4 4-4 4' },
  webhook: { label: 'Webhook', drawing: 'M2.500 4h11v8h-11zM3 5l5 4 5-4' },
  manual: { label: 'Manual', drawing: 'M3 14q5-7 10 0M8 3a2.200 2.200 0 1 0 .01 0' },
};

const LONGEST_UNFOLDED = 4;

function dayOf(entry: Entry | undefined): string | undefined {
  return entry?.at.slice(0, 10);
}

/** Joins a day's look-ups that said the same thing one after another. Any other entry is alone. */
function runsOf(entries: Entry[]): Entry[][] {
  const runs: Entry[][] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    const last = run?.at(-1);
    const isRepeat =
      entry.kind === 'observation' &&
      entry.summary === last?.summary &&
      entry.operation_id === last.operation_id &&
      dayOf(entry) === dayOf(last);
    if (isRepeat) run?.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

export function Timeline({ story: { payment, data } }: { story: Story }) {
  return (
    <ol className="timeline">
      {runsOf(data).map((run, place, runs) => (
        <Fragment key={place}>
          {dayOf(run[0]) !== dayOf(runs[place - 1]?.[0]) && (
            <li className="day">{dayOf(run[0])}</li>
          )}
          <Run entries={run} payment={payment} />
        </Fragment>
      ))}
    </ol>
  );
}

function Run({ entries, payment }: { entries: Entry[]; payment: Operation }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const items = entries.map((entry, place) => <Item key={place} entry={entry} payment={payment} />);
  if (isUnfolded || items.length <= LONGEST_UNFOLDED) return items;
  const unfold = () => {
    setUnfolded(true);
  };
  return [
    items[0],
    <li key="folded" className="folded">
      <button onClick={unfold}>Show {items.length - 2} more like it</button>
    </li>,
    items.at(-1),
  ];
}

function Item({ entry, payment }: { entry: Entry; payment: Operation }) {
  const [isOpen, setOpen] = useState(false);
  const { label, drawing } = KINDS[entry.kind];
  return (
    <li className={`entry ${entry.kind}`}>
      <time dateTime={entry.at}>{entry.at.slice(11, 23)}</time>
      <svg viewBox="-4 -4 24 24" aria-hidden="true">
        <path d={drawing} />
      </svg>
      <details
        onToggle={(event) => {
          setOpen(event.currentTarget.open);
        }}
      >
        <summary>
          <span className="kind">{label}</span>
          <span className="told">
            {entry.operation_id !== payment.id && (
              <span className="tag">Refund …{entry.operation_id.slice(-4)}</span>
            )}
            <Summary entry={entry} />
          </span>
          <span className="more">Evidence</span>
        </summary>
        {isOpen && <Evidence entry={entry} payment={payment} />}
      </details>
    </li>
  );
}

function Summary({ entry }: { entry: Entry }) {
  if (entry.kind === 'transition') {
    return (
      <>
        <Badge name={entry.from} /> → <Badge name={entry.to} />
      </>
    );
  }
  if (entry.kind === 'acceptance') return entry.summary.replace(/(?<= of )\d+/, withSeparators);
  return (
    <>
      {entry.summary} {entry.kind === 'manual' && <q>{entry.reason}</q>}
    </>
  );
}

function Evidence({ entry, payment }: { entry: Entry; payment: Operation }) {
  const { at: _at, summary: _summary, kind: _kind, evidence, ...ids } = entry;
  return (
    <div className="evidence">
      <RecordFacts of={{ ...ids, ...evidence }} connectionId={payment.connection_id} />
      {entry.kind === 'webhook' && <Actions of={[replay(entry.event_id, entry.endpoint_id)]} />}
    </div>
  );
}
