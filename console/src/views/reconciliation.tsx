import { EVERY, useApi, useIdParameter } from '../api/hooks';
import type { Discrepancy, Fields, Reconciliation } from '../api/types';
import { Amount, Sentence } from '../ui/amount';
import { Badge } from '../ui/badge';
import { RecordFacts } from '../ui/facts';
import { Empty, Figures, Panel, View } from '../ui/frame';
import { ConnectionLink, IdLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Paged } from '../ui/paged';
import { Table } from '../ui/table';
import { titleOf } from '../words';
import { Period } from './reconciliations';

/** A run that has not finished must never read as a clean one. */
const NONE_FOUND = {
  running: 'None so far.',
  completed: 'None. Both sides agree.',
  failed: 'None were found before it failed.',
};

export function ReconciliationView() {
  const run = useApi<Reconciliation>(`/reconciliations/${useIdParameter()}`, EVERY.watched);
  return <Loaded reading={run}>{(run) => <Run run={run} />}</Loaded>;
}

function Run({ run }: { run: Reconciliation }) {
  const { id, status, progress, connection_id, discrepancy_count, reserve } = run;
  const amount = (value: string, currency: string) => (
    <Amount value={value} books={{ currency, connection_id }} />
  );
  return (
    <View
      title="Reconciliation"
      heading={
        <>
          Reconciliation <Badge name={status} />
        </>
      }
      subtitle={
        <>
          <ConnectionLink id={connection_id} /> against the {run.source} · <Period run={run} />
        </>
      }
    >
      {status === 'running' && (
        <p className="notice busy" role="status">
          {titleOf(progress.stage ?? 'starting')}… <progress aria-label="Running" />
        </p>
      )}
      {run.error && <p className="notice bad">{run.error}</p>}
      <Figures
        of={{
          'Their records read': progress.records_read,
          'Ours compared': progress.operations_compared,
          'Looked up': progress.look_ups,
          Differences: discrepancy_count,
        }}
      />
      <Panel title="Differences">
        <Paged<Discrepancy> path={`/reconciliations/${id}/discrepancies`}>
          {(found) =>
            found.length > 0 ? (
              <ul className="cards">
                {found.map((each) => (
                  <Difference key={each.id} of={each} connectionId={connection_id} />
                ))}
              </ul>
            ) : (
              <Empty>{discrepancy_count > 0 ? 'Loading…' : NONE_FOUND[status]}</Empty>
            )
          }
        </Paged>
      </Panel>
      {reserve && (
        <Panel title="Balances">
          <Table
            rows={reserve}
            empty="Neither side holds anything."
            columns={{
              Result: ({ result }) => <Badge name={result} />,
              '#Ours': ({ ours, currency }) => amount(ours, currency),
              '#Theirs': ({ theirs, currency }) => amount(theirs, currency),
            }}
          />
        </Panel>
      )}
    </View>
  );
}

function Difference({ of, connectionId }: { of: Discrepancy; connectionId: string }) {
  const side = (name: string, fields: Fields | null) => (
    <div className="evidence">
      <h3>{name}</h3>
      {fields ? <RecordFacts of={fields} connectionId={connectionId} /> : <p>No record.</p>}
    </div>
  );
  return (
    <li>
      <div className="line">
        <Badge name={of.kind} />
        {of.payment_id && <IdLink id={of.payment_id} />}
        {of.cleared_by && <IdLink id={of.cleared_by}>A later run found it gone</IdLink>}
      </div>
      <p>
        <Sentence text={of.summary} connectionId={connectionId} />
      </p>
      <div className="halves">
        {side('Ours', of.ours)}
        {side('Theirs', of.theirs)}
      </div>
    </li>
  );
}
