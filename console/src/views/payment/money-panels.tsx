import { Actions } from '../../actions/actions';
import { operationActions } from '../../actions/operation-actions';
import { EVERY, useConnection, useWholeList } from '../../api/hooks';
import type { LedgerEntry, Operation, Page } from '../../api/types';
import { Amount } from '../../ui/amount';
import { Badge } from '../../ui/badge';
import { Empty, Panel } from '../../ui/frame';
import { Loaded } from '../../ui/loaded';
import { titleOf } from '../../words';

export function Refunds({ payment }: { payment: Operation }) {
  const path = `/payments/${payment.id}/refunds?limit=100`;
  const refunds = useWholeList<Page<Operation>>(path, EVERY.watched);
  return (
    <Panel title="Refunds">
      <Loaded reading={refunds}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty>None.</Empty>
          ) : (
            <ul className="cards">
              {data.map((refund) => (
                <Refund key={refund.id} refund={refund} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Refund({ refund }: { refund: Operation }) {
  const { id, amount, status, origin, reason, failure, reversals, ended_at } = refund;
  const assets = useConnection(refund.connection_id)?.assets;
  return (
    <li>
      <div className="line">
        <strong>
          <Amount value={amount} books={refund} />
        </strong>
        <Badge name={status} />
        {reversals.length > 0 && <Badge name="reversed" />}
      </div>
      <p className="muted">
        By the {origin}. {reason} {failure?.detail}
      </p>
      <code className="muted">{id}</code>
      {!ended_at && <Actions of={operationActions(refund, assets)} />}
    </li>
  );
}

export function Ledger({ payment }: { payment: Operation }) {
  const entries = useWholeList<Page<LedgerEntry>>(`/payments/${payment.id}/ledger`, EVERY.watched);
  return (
    <Panel title="Ledger">
      <Loaded reading={entries}>
        {({ data }) =>
          data.length === 0 ? (
            <Empty>No entries.</Empty>
          ) : (
            <ol className="ledger">
              {data.map(({ type, from, to, amount, currency }, place) => (
                <li key={place}>
                  <div>
                    {titleOf(type)}{' '}
                    <small>
                      {from} → {to}
                    </small>
                  </div>
                  <Amount value={amount} books={{ ...payment, currency }} />
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Panel>
  );
}
