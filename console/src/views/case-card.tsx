import { Actions, type Offered } from '../actions/actions';
import { pauseOrResume, recheckUnknown } from '../actions/connection-actions';
import { operationActions } from '../actions/operation-actions';
import { endpointActions } from '../actions/webhook-actions';
import { useApi, useConnection } from '../api/hooks';
import type { Case, Endpoint, Operation } from '../api/types';
import { Amount, Sentence } from '../ui/amount';
import { Badge } from '../ui/badge';
import { ConnectionLink, IdLink, MerchantLink } from '../ui/links';
import { Relative } from '../ui/time';
import { titleOf } from '../words';

/** Cases of these kinds close by themselves when their operation ends, and not before. */
const FOLLOWS_OPERATION = ['approval', 'outcome_unknown', 'amount_mismatch', 'stuck'];

function pathOf(id: string, collections: Partial<Record<string, string>>): string | null {
  const collection = collections[/^([a-z]+)_[0-9a-f]{32}$/.exec(id)?.[1] ?? ''];
  return collection ? `/${collection}/${id}` : null;
}

export function CaseCard({ item }: { item: Case }) {
  const { id, kind, subject_id, connection_id, payment_id, closed_at } = item;
  const operationPath = pathOf(subject_id, { pay: 'payments', ref: 'refunds' });
  const { data: operation } = useApi<Operation>(operationPath);
  const { data: endpoint } = useApi<Endpoint>(pathOf(subject_id, { whe: 'webhook-endpoints' }));
  const connection = useConnection(connection_id);

  const faulty = kind === 'connection_fault' && connection;
  const isAwaited = FOLLOWS_OPERATION.includes(kind) && operationPath && !operation?.ended_at;
  const actions: Offered[] = [
    ...(operation ? operationActions(operation, connection?.assets) : []),
    ...(endpoint ? endpointActions(endpoint) : []),
    ...(faulty ? [pauseOrResume(faulty), recheckUnknown(faulty)] : []),
    !isAwaited && {
      label: 'Close case',
      subject: titleOf(kind),
      effect: 'Takes it off the work list. No payment or amount changes.',
      path: `/cases/${id}/close`,
    },
  ];

  return (
    <li className="case">
      <div>
        <div className="line">
          <Badge name={kind} />
          {operation && (
            <strong>
              {titleOf(operation.kind)} of <Amount value={operation.amount} books={operation} />
            </strong>
          )}
          {payment_id && !endpoint && <IdLink id={payment_id}>{operation?.reference}</IdLink>}
          {endpoint && <IdLink id={endpoint.id}>{endpoint.url}</IdLink>}
        </div>
        <p>
          <Sentence text={item.summary} connectionId={connection_id} />
        </p>
        <p className="muted">
          <IdLink id={id}>
            Opened <Relative at={item.opened_at} />
          </IdLink>{' '}
          ·{' '}
          {connection_id ? (
            <ConnectionLink id={connection_id} />
          ) : (
            <MerchantLink id={item.merchant_id} />
          )}
        </p>
        {closed_at && (
          <p className="muted">
            Closed <Relative at={closed_at} /> by {item.closed_by ?? 'itself'}: {item.close_reason}
          </p>
        )}
      </div>
      {!closed_at && <Actions of={actions} />}
    </li>
  );
}
