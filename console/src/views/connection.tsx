import { Link } from 'react-router';
import { Actions } from '../actions/actions';
import {
  editSettings,
  LIMITS,
  pauseOrResume,
  recheckUnknown,
  setLimits,
} from '../actions/connection-actions';
import { useApi, useIdParameter } from '../api/hooks';
import type { Connection, ConnectionHealth } from '../api/types';
import { useMay } from '../shell/session';
import { Amount } from '../ui/amount';
import { Badge } from '../ui/badge';
import { Facts, RecordFacts } from '../ui/facts';
import { Panel, View } from '../ui/frame';
import { MerchantLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { Table, type Columns } from '../ui/table';
import { durationOf } from '../ui/time';
import { countOf, STATUSES, titleOf } from '../words';

export function ConnectionView() {
  const connection = useApi<ConnectionHealth>(`/connections/${useIdParameter()}`);
  return <Loaded reading={connection}>{(each) => <Health connection={each} />}</Loaded>;
}

function Health({ connection }: { connection: ConnectionHealth }) {
  const { id, name, paused, counts, chain, oldest_open_seconds: oldest } = connection;
  return (
    <View
      title={name}
      heading={
        <>
          {name} <Badge name={paused ? 'paused' : 'active'} />
          {!connection.livemode && <Badge name="test" />}
        </>
      }
      subtitle={
        <>
          A connection of <MerchantLink id={connection.merchant_id} /> · <code>{id}</code>
        </>
      }
      actions={<Actions of={[pauseOrResume(connection), recheckUnknown(connection)]} />}
    >
      <div className="tiles">
        {STATUSES.map((status) => (
          <Link key={status} to={`/payments?connection_id=${id}&status=${status}`}>
            <span>{titleOf(status)}</span>
            <strong>{countOf(counts[status])}</strong>
          </Link>
        ))}
      </div>
      <p className="muted">
        Payments and refunds. Final ones are counted for the last 24 hours.{' '}
        {oldest !== null && `The oldest that is open is ${durationOf(oldest)} old.`}
      </p>
      {chain && (
        <Panel title="On the chain">
          <RecordFacts of={chain} connectionId={id} />
        </Panel>
      )}
      <Panel title="Limits" actions={<Actions of={[setLimits(connection)]} />}>
        <LimitsTable connection={connection} />
      </Panel>
      <Panel title="Settings" actions={<Actions of={[editSettings(connection)]} />}>
        <Facts
          of={{
            Rail: connection.rail,
            'Time zone': connection.timezone,
            'Notice URL': <code>{connection.notice_url}</code>,
            'Rail’s settings': <RecordFacts of={connection.settings} />,
          }}
        />
      </Panel>
    </View>
  );
}

function LimitsTable({ connection }: { connection: Connection }) {
  const columns: Columns<string> = { Currency: (currency) => currency };
  for (const name of LIMITS) {
    columns[`#${titleOf(name)}`] = (currency) => {
      const value = connection.limits[currency]?.[name];
      return value ? (
        <Amount value={value} books={{ currency, connection_id: connection.id }} />
      ) : (
        '–'
      );
    };
  }
  if (useMay()('admin')) {
    columns['#Actions'] = (currency) => <Actions of={[setLimits(connection, currency)]} />;
  }
  return (
    <Table
      rows={Object.keys(connection.limits)}
      columns={columns}
      empty="No limits. Payouts are refused until their currency has a daily total."
    />
  );
}
