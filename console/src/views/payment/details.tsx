import type { Fields, Operation } from '../../api/types';
import { Amount } from '../../ui/amount';
import { Facts, RecordFacts } from '../../ui/facts';
import { Panel } from '../../ui/frame';
import { ConnectionLink } from '../../ui/links';
import { Time } from '../../ui/time';

function record(fields: Fields | null | undefined) {
  return fields && Object.keys(fields).length > 0 && <RecordFacts of={fields} />;
}

export function Details({ payment }: { payment: Operation }) {
  const { fee, fee_currency, refunded_amount, refundable_amount, provider_id, ended_at } = payment;
  const amount = (value: string | undefined) =>
    value && value !== '0' && <Amount value={value} books={payment} />;
  const feeBooks = { ...payment, currency: fee_currency ?? payment.currency };
  return (
    <Panel title="Details">
      <Facts
        of={{
          Connection: <ConnectionLink id={payment.connection_id} />,
          Customer: payment.customer,
          Fee: fee && <Amount value={fee} books={feeBooks} />,
          Refunded: amount(refunded_amount),
          Refundable: amount(refundable_amount),
          Accepted: <Time at={payment.created_at} />,
          Ended: ended_at && <Time at={ended_at} />,
          Deadline: !ended_at && <Time at={payment.deadline} />,
          'Provider’s id': provider_id && <code>{provider_id}</code>,
          'Idempotency key': payment.idempotency_key && <code>{payment.idempotency_key}</code>,
          Source: record(payment.source),
          Destination: record(payment.destination),
          Method: record(payment.details),
          'Buyer’s step': typeof payment.next_action?.type === 'string' && payment.next_action.type,
          Metadata: record(payment.metadata),
        }}
      />
    </Panel>
  );
}
