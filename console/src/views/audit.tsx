import { withQuery, type Query } from '../api/client';
import type { AuditEntry } from '../api/types';
import { Filters, useFilters } from '../ui/filters';
import { Panel, View } from '../ui/frame';
import { IdLink } from '../ui/links';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Time } from '../ui/time';

const COLUMNS: Columns<AuditEntry> = {
  When: ({ at }) => <Time at={at} />,
  Who: ({ actor }) => actor,
  Did: ({ action }) => <code>{action}</code>,
  To: ({ resource_id }) => <IdLink id={resource_id} />,
  Reason: ({ reason }) => reason,
};

export function AuditTable({ filters }: { filters: Query }) {
  return <PagedTable path={withQuery('/audit', filters)} columns={COLUMNS} empty="No changes." />;
}

export function AuditView() {
  const { resource_id } = useFilters();
  return (
    <View title="Audit log" subtitle="Every change that an operator made.">
      <Filters fields={[{ name: 'resource_id', label: 'Id of what was changed' }]} />
      <Panel title="Newest first">
        <AuditTable filters={{ resource_id }} />
      </Panel>
    </View>
  );
}
