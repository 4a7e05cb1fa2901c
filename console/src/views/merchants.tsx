import { Link } from 'react-router';
import { ADD_MERCHANT } from '../actions/account-actions';
import { Actions } from '../actions/actions';
import { addConnection } from '../actions/connection-actions';
import { EVERY, useApi, useIdParameter } from '../api/hooks';
import type { Account } from '../api/types';
import { Panel, View } from '../ui/frame';
import { IdLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Time } from '../ui/time';
import { BalancesPanel } from './balances';
import { ConnectionsHealth } from './connections';
import { EndpointsTable } from './endpoints';
import { Keys } from './keys';

export const ACCOUNT_COLUMNS: Columns<Account> = {
  Name: ({ id, name }) => <IdLink id={id}>{name}</IdLink>,
  Id: ({ id }) => <code>{id}</code>,
  Added: ({ created_at }) => <Time at={created_at} />,
};

export function MerchantsView() {
  return (
    <View title="Merchants" actions={<Actions of={[ADD_MERCHANT]} />}>
      <Panel title="Newest first">
        <PagedTable path="/merchants" columns={ACCOUNT_COLUMNS} empty="No merchants yet." />
      </Panel>
    </View>
  );
}

export function MerchantView() {
  const id = useIdParameter();
  return (
    <Loaded reading={useApi<Account>(`/merchants/${id}`, EVERY.never)}>
      {(merchant) => (
        <View
          title={merchant.name}
          subtitle={
            <>
              <code>{id}</code> · <Link to={`/payments?merchant_id=${id}`}>Its payments</Link> ·{' '}
              <Link to={`/cases?merchant_id=${id}`}>Its cases</Link>
            </>
          }
        >
          <Panel title="Connections" actions={<Actions of={[addConnection(merchant)]} />}>
            <ConnectionsHealth merchantId={id} />
          </Panel>
          <BalancesPanel merchantId={id} />
          <Panel title="Webhook endpoints">
            <EndpointsTable merchantId={id} />
          </Panel>
          <Keys ownerPath={`/merchants/${id}`} />
        </View>
      )}
    </Loaded>
  );
}
