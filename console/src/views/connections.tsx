import { useApi, useConnections } from '../api/hooks';
import type { Backlog, Connection } from '../api/types';
import { Badge } from '../ui/badge';
import { Panel, View } from '../ui/frame';
import { ConnectionLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Table, type Columns } from '../ui/table';
import { countOf } from '../words';

type Row = Connection & Backlog['connections'][number];

const COLUMNS: Columns<Row> = {
  Connection: ({ id }) => <ConnectionLink id={id} />,
  Health: ({ paused, faults }) => <Badge name={faults ? 'fault' : paused ? 'paused' : 'healthy'} />,
  Rail: ({ rail }) => rail,
  Mode: ({ livemode }) => (livemode ? 'Live' : 'Test'),
  '#Open': ({ open }) => countOf(open),
  '#Unknown': ({ unknown }) => countOf(unknown),
};

function worstFirst(a: Row, b: Row): number {
  const byPause = Number(b.paused) - Number(a.paused);
  return b.faults - a.faults || byPause || b.unknown - a.unknown || b.open - a.open;
}

export function ConnectionsHealth({ merchantId, most }: { merchantId?: string; most?: number }) {
  const connections = useConnections();
  const backlog = useApi<Backlog>('/overview/backlog');

  function rowsOf(all: Connection[], { connections: busy }: Backlog): Row[] {
    const work = new Map(busy.map((each) => [each.id, each]));
    return all
      .filter(({ merchant_id }) => merchant_id === (merchantId ?? merchant_id))
      .map((each) => ({ ...each, open: 0, unknown: 0, faults: 0, ...work.get(each.id) }))
      .sort(worstFirst)
      .slice(0, most);
  }

  return (
    <Loaded reading={connections}>
      {({ data }) => (
        <Loaded reading={backlog}>
          {(backlog) => (
            <Table
              rows={rowsOf(data, backlog)}
              columns={COLUMNS}
              empty="No connections. An admin adds one on its merchant’s page."
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

export function ConnectionsView() {
  return (
    <View title="Connections" subtitle="Each is one merchant’s account on one rail.">
      <Panel title="Those in trouble first">
        <ConnectionsHealth />
      </Panel>
    </View>
  );
}
