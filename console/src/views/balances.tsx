import { Actions } from '../actions/actions';
import { adjust, settle } from '../actions/book-actions';
import { withQuery } from '../api/client';
import { useConnections, useMerchants } from '../api/hooks';
import type { Adjustment, Balance } from '../api/types';
import { useMay } from '../shell/session';
import { Amount } from '../ui/amount';
import { useMerchantChoices } from '../ui/field';
import { Filters, useFilters } from '../ui/filters';
import { Empty, Panel, View } from '../ui/frame';
import { ConnectionLink } from '../ui/links';
import { Loaded } from '../ui/loaded';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { Time } from '../ui/time';

const BALANCE_COLUMNS: Columns<Balance> = {
  Connection: ({ connection_id }) => <ConnectionLink id={connection_id} />,
  '#Balance': (row) => <Amount value={row.balance} books={row} />,
  '#Pending in': (row) => <Amount value={row.pending_in} books={row} />,
  '#Pending out': (row) => <Amount value={row.pending_out} books={row} />,
};

const ADJUSTMENT_COLUMNS: Columns<Adjustment> = {
  When: ({ created_at }) => <Time at={created_at} />,
  Connection: ({ connection_id }) => <ConnectionLink id={connection_id} />,
  '#Amount': (row) => (
    <Amount value={(row.direction === 'out' ? '-' : '') + row.amount} books={row} />
  ),
  Who: ({ actor }) => actor,
  Reason: ({ reason }) => reason,
};

export function BalancesPanel({ merchantId }: { merchantId: string }) {
  const connections = useConnections().data?.data.filter((each) => each.merchant_id === merchantId);
  const columns = { ...BALANCE_COLUMNS };
  if (useMay()('operator')) columns['#Actions'] = (row) => <Actions of={[settle(row)]} />;
  return (
    <Panel title="Balances" actions={<Actions of={[connections?.[0] && adjust(connections)]} />}>
      <PagedTable
        name="balances"
        path={`/merchants/${encodeURIComponent(merchantId)}/balances`}
        columns={columns}
        empty="No money has moved yet."
      />
    </Panel>
  );
}

export function BalancesView() {
  const choices = useMerchantChoices();
  const { merchant_id = choices[0]?.[0] } = useFilters();
  return (
    <View title="Balances" subtitle="What the ledger says that each connection holds.">
      <Loaded reading={useMerchants()}>
        {() =>
          merchant_id === undefined ? (
            <Empty>No merchants yet.</Empty>
          ) : (
            <>
              <Filters fields={[{ name: 'merchant_id', label: 'Merchant', choices }]} />
              <BalancesPanel merchantId={merchant_id} />
              <Panel title="Adjustments">
                <PagedTable
                  path={withQuery('/adjustments', { merchant_id })}
                  columns={ADJUSTMENT_COLUMNS}
                  empty="None."
                />
              </Panel>
            </>
          )
        }
      </Loaded>
    </View>
  );
}
