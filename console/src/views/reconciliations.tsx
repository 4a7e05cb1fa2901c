import { Actions } from '../actions/actions';
import { reconcile, uploadStatement } from '../actions/book-actions';
import { withQuery } from '../api/client';
import type { Reconciliation } from '../api/types';
import { Badge } from '../ui/badge';
import { useConnectionChoices } from '../ui/field';
import { anyOf, Filters, useFilters } from '../ui/filters';
import { Panel, View } from '../ui/frame';
import { ConnectionLink, IdLink } from '../ui/links';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Relative, Time } from '../ui/time';
import { countOf, titleOf } from '../words';

export function Period({ run }: { run: Reconciliation }) {
  return (
    <>
      <Time at={run.from} /> to <Time at={run.to} />
    </>
  );
}

const COLUMNS: Columns<Reconciliation> = {
  Period: (run) => (
    <IdLink id={run.id}>
      <Period run={run} />
    </IdLink>
  ),
  Connection: ({ connection_id }) => <ConnectionLink id={connection_id} />,
  Against: ({ source }) => titleOf(source),
  Status: ({ status }) => <Badge name={status} />,
  '#Compared': ({ progress }) => countOf(progress.operations_compared),
  '#Differences': ({ discrepancy_count }) => countOf(discrepancy_count),
  Started: ({ created_at }) => <Relative at={created_at} />,
};

export function ReconciliationsView() {
  const { connection_id } = useFilters();
  const connections = useConnectionChoices();
  const actions =
    connections.length > 0 ? [reconcile(connections), uploadStatement(connections)] : [];
  return (
    <View
      title="Reconciliations"
      subtitle="Our records, compared with the provider’s."
      actions={<Actions of={actions} />}
    >
      <Filters fields={[anyOf('connection_id', 'Connection', connections)]} />
      <Panel title="Newest first">
        <PagedTable
          path={withQuery('/reconciliations', { connection_id })}
          columns={COLUMNS}
          empty="No reconciliations yet."
        />
      </Panel>
    </View>
  );
}
