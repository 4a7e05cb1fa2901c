import type { ReactNode } from 'react';
import type { Fields } from '../api/types';
import { titleOf } from '../words';
import { Amount } from './amount';
import { IdLink } from './links';

/** Named values. Those that are absent are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  const present = Object.entries(of).filter(([, value]) => value === 0 || Boolean(value));
  return (
    <dl className="facts">
      {present.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

const AMOUNT_FIELDS = ['amount', 'balance', 'reserve', 'spendable'];

interface RecordProps {
  of: Fields;
  /** Given for what payonce wrote, whose amounts are in smallest units. A merchant's text stays as it is. */
  connectionId?: string;
}

/** An object whose fields depend on the rail: evidence, settings, one side of a discrepancy. */
export function RecordFacts({ of, connectionId }: RecordProps) {
  const { currency, ...rest } = of;
  const amounts = AMOUNT_FIELDS.filter((name) => /^-?\d+$/.test(String(of[name])));
  const books =
    connectionId && typeof currency === 'string' && amounts.length > 0
      ? { currency, connection_id: connectionId }
      : undefined;

  const facts = Object.entries(books ? rest : of).map(([name, value]) => [
    connectionId ? titleOf(name) : name,
    books && amounts.includes(name) ? (
      <Amount value={String(value)} books={books} />
    ) : (
      shown(value, connectionId)
    ),
  ]);
  return <Facts of={Object.fromEntries(facts) as Record<string, ReactNode>} />;
}

function shown(value: unknown, connectionId: string | undefined): ReactNode {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string') return <IdLink id={value} />;
  if (typeof value !== 'object') return <code>{JSON.stringify(value)}</code>;
  if (Object.keys(value).length === 0) return null;
  if (!Array.isArray(value))
    return <RecordFacts of={value as Fields} connectionId={connectionId} />;
  return value.map((item, place) => <div key={place}>{shown(item, connectionId)}</div>);
}
