import { withQuery, type Query } from '../api/client';
import { useConnections } from '../api/hooks';
import type { Connection, Operation } from '../api/types';
import { parseMoney } from '../money';
import { Amount } from '../ui/amount';
import { Badge } from '../ui/badge';
import {
  choicesOf,
  useConnectionChoices,
  useMerchantChoices,
  type Field,
  type Values,
} from '../ui/field';
import { anyOf, Filters, useFilters } from '../ui/filters';
import { Panel, View } from '../ui/frame';
import { ConnectionLink, IdLink } from '../ui/links';
import { PagedTable } from '../ui/paged';
import type { Columns } from '../ui/table';
import { fromTimeField, Relative } from '../ui/time';
import { STATUSES, titleOf } from '../words';

const COLUMNS: Columns<Operation> = {
  Payment: ({ id }) => <IdLink id={id} />,
  Reference: ({ reference }) => reference,
  '#Amount': (payment) => <Amount value={payment.amount} books={payment} />,
  Status: ({ status }) => <Badge name={status} />,
  Kind: ({ kind }) => titleOf(kind),
  Connection: ({ connection_id }) => <ConnectionLink id={connection_id} />,
  Accepted: ({ created_at }) => <Relative at={created_at} />,
};

export function PaymentsView() {
  const fields: Field[] = [
    anyOf('status', 'Status', choicesOf(STATUSES)),
    anyOf('kind', 'Kind', choicesOf(['charge', 'payout'])),
    anyOf('merchant_id', 'Merchant', useMerchantChoices()),
    anyOf('connection_id', 'Connection', useConnectionChoices()),
    { name: 'customer', label: 'Customer' },
    { name: 'last_four', label: 'Last four digits' },
    { name: 'amount', label: 'Amount' },
    { name: 'currency', label: 'Currency' },
    { name: 'from', label: 'From (UTC)', type: 'datetime-local' },
    { name: 'to', label: 'Up to (UTC)', type: 'datetime-local' },
  ];
  const query = queryOf(fields, useFilters(), useConnections().data?.data ?? []);
  return (
    <View title="Payments">
      <Filters fields={fields} />
      <Panel title="Newest first">
        {query instanceof Error ? (
          <p className="notice bad" role="alert">
            {query.message}
          </p>
        ) : (
          <PagedTable
            path={withQuery('/payments', query)}
            columns={COLUMNS}
            empty="No payments match."
          />
        )}
      </Panel>
    </View>
  );
}

function queryOf(fields: Field[], filters: Values, connections: Connection[]): Query | Error {
  const { amount, from, to, connection_id } = filters;
  const currency = filters.currency?.toUpperCase() ?? '';
  if (amount && !currency) return new Error('Give the currency of the amount too.');
  const holder = connections.find(({ id, assets }) =>
    connection_id ? id === connection_id : currency in assets,
  );
  try {
    return {
      ...Object.fromEntries(fields.map(({ name }) => [name, filters[name]])),
      amount: amount && parseMoney(amount, currency, holder?.assets),
      from: fromTimeField(from),
      to: fromTimeField(to),
    };
  } catch (error) {
    return error as Error;
  }
}
