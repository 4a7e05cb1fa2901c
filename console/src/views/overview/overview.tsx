import { Link } from 'react-router';
import { useApi, useCaseCounts } from '../../api/hooks';
import type { Backlog, Bucket, Page } from '../../api/types';
import { useFilters } from '../../ui/filters';
import { Panel, View } from '../../ui/frame';
import { Loaded } from '../../ui/loaded';
import { countOf, sumOf } from '../../words';
import { ConnectionsHealth } from '../connections';
import { EndpointsTable } from '../endpoints';
import { lagOf, lagText, OutboxLag } from './outbox-lag';
import { UnknownAges } from './unknown-ages';
import { VolumeChart } from './volume-chart';

const RANGES = { '1h': 'Hour', '24h': 'Day', '7d': 'Week' };

export function OverviewView() {
  const { range = '24h' } = useFilters();
  const volume = useApi<Page<Bucket>>(`/overview/volume?range=${encodeURIComponent(range)}`);
  const backlog = useApi<Backlog>('/overview/backlog');
  const cases = useCaseCounts();
  const ranges = Object.entries(RANGES).map(([value, label]) => (
    <Link key={value} to={`?range=${value}`} aria-current={value === range}>
      {label}
    </Link>
  ));
  return (
    <View title="Overview" actions={<div className="segments">{ranges}</div>}>
      <div className="tiles">
        <Tile to="/payments" name={`Payments in ${range}`}>
          {volume.data && countOf(sumOf(volume.data.data, ({ total }) => total))}
        </Tile>
        <Tile to="/cases" name="Open cases">
          {cases.data && countOf(sumOf(cases.data.data, ({ count }) => count))}
        </Tile>
        <Tile to="/payments?status=unknown" name="Unknown now">
          {backlog.data && countOf(sumOf(backlog.data.connections, ({ unknown }) => unknown))}
        </Tile>
        <Tile name="Outbox lag">{backlog.data && lagText(lagOf(backlog.data))}</Tile>
      </div>
      <Panel title="Payments and their outcomes">
        <Loaded reading={volume}>{({ data }) => <VolumeChart buckets={data} />}</Loaded>
      </Panel>
      <div className="halves">
        <Panel title="Unknown payments and refunds, by age">
          <Loaded reading={backlog}>{(backlog) => <UnknownAges backlog={backlog} />}</Loaded>
        </Panel>
        <Panel title="Outbox lag">
          <Loaded reading={backlog}>{(backlog) => <OutboxLag backlog={backlog} />}</Loaded>
        </Panel>
      </div>
      <Panel title="Connections" actions={<Link to="/connections">All connections</Link>}>
        <ConnectionsHealth most={8} />
      </Panel>
      <Panel title="Webhook endpoints">
        <EndpointsTable />
      </Panel>
    </View>
  );
}

function Tile({ to, name, children }: { to?: string; name: string; children?: string }) {
  const content = (
    <>
      <span>{name}</span>
      <strong>{children ?? '…'}</strong>
    </>
  );
  return to ? <Link to={to}>{content}</Link> : <div>{content}</div>;
}
