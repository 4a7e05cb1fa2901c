import { Actions } from '../../actions/actions';
import { operationActions } from '../../actions/operation-actions';
import { EVERY, useConnection, useIdParameter, useWholeList } from '../../api/hooks';
import type { Story } from '../../api/types';
import { Amount } from '../../ui/amount';
import { Badge } from '../../ui/badge';
import { Panel, View } from '../../ui/frame';
import { Loaded } from '../../ui/loaded';
import { titleOf } from '../../words';
import { Details } from './details';
import { Ledger, Refunds } from './money-panels';
import { OpenCases, Standing } from './standing';
import { Timeline } from './timeline';

export function PaymentView() {
  const story = useWholeList<Story>(`/payments/${useIdParameter()}/timeline`, EVERY.watched);
  return <Loaded reading={story}>{(story) => <Payment story={story} />}</Loaded>;
}

function Payment({ story }: { story: Story }) {
  const { payment } = story;
  const { id, kind, reference, status, livemode } = payment;
  const connection = useConnection(payment.connection_id);
  return (
    <View
      title={reference ?? id}
      heading={
        <>
          <Amount value={payment.amount} books={payment} /> <Badge name={status} />
          {!livemode && <Badge name="test" />}
        </>
      }
      subtitle={
        <>
          {titleOf(kind)} {reference && <strong>{reference}</strong>} · <code>{id}</code>
        </>
      }
      actions={<Actions of={operationActions(payment, connection?.assets)} />}
    >
      <Standing story={story} paused={connection?.paused ?? false} />
      <OpenCases paymentId={id} />
      <div className="columns">
        <Panel title="Timeline" actions={<span className="muted">Times in UTC</span>}>
          <Timeline story={story} />
        </Panel>
        <div className="stack">
          <Details payment={payment} />
          {kind === 'charge' && <Refunds payment={payment} />}
          <Ledger payment={payment} />
        </div>
      </div>
    </View>
  );
}
