import { EVERY, useApi } from '../../api/hooks';
import type { Case, Page, Story } from '../../api/types';
import { Amount, Sentence } from '../../ui/amount';
import { toneOf } from '../../ui/badge';
import { IdLink } from '../../ui/links';
import { Loaded } from '../../ui/loaded';
import { Relative, Time } from '../../ui/time';
import { meaningOf, NEXT_STEPS, titleOf } from '../../words';

/** What happened to the money, and what happens next. */
export function Standing({ story, paused }: { story: Story; paused: boolean }) {
  const { payment } = story;
  const { status, failure, amount, settled_amount, cancel_requested_at, ended_at } = payment;
  return (
    <div className={`standing ${payment.reversals.length > 0 ? 'warn' : toneOf(status)}`}>
      <p className="verdict" aria-live="polite">
        {meaningOf(payment)}
      </p>
      {failure && (
        <p>
          {failure.detail} <code>{failure.code}</code> <code>{failure.provider_code}</code>
        </p>
      )}
      {settled_amount !== null && settled_amount !== amount && (
        <p>
          What moved was <Amount value={settled_amount} books={payment} />, not the amount asked.
        </p>
      )}
      {payment.reversals.map((reversal, place) => (
        <p key={place}>
          <Amount value={reversal.amount} books={payment} /> was reversed at{' '}
          <Time at={reversal.created_at} />: {reversal.reason}
        </p>
      ))}
      {!ended_at && cancel_requested_at && (
        <p>A cancel has been asked for. It may still complete.</p>
      )}
      {!ended_at && paused && <p>Its connection is paused, so nothing is sent.</p>}
      <p>
        <strong>Next:</strong> <Next story={story} />
      </p>
    </div>
  );
}

function Next({ story: { payment, next_step } }: { story: Story }) {
  if (payment.status === 'held') {
    return (
      <>
        An operator approves or rejects it. Otherwise it is canceled{' '}
        <Relative at={payment.deadline} />, at <Time at={payment.deadline} />.
      </>
    );
  }
  const step = next_step && NEXT_STEPS[next_step.action];
  if (!step) {
    return payment.ended_at
      ? 'Nothing. This status is final.'
      : 'Nothing is scheduled. It is waiting for an operator.';
  }
  return (
    <>
      {step}, at <Time at={next_step.at} /> (<Relative at={next_step.at} />
      ).
    </>
  );
}

export function OpenCases({ paymentId }: { paymentId: string }) {
  const cases = useApi<Page<Case>>(`/cases?status=open&payment_id=${paymentId}`, EVERY.watched);
  if (cases.isLoading) return null;
  return (
    <Loaded reading={cases}>
      {({ data }) =>
        data.map(({ id, kind, summary, connection_id }) => (
          <p key={id} className="notice">
            <span>
              <IdLink id={id}>Open case: {titleOf(kind)}</IdLink>.{' '}
              <Sentence text={summary} connectionId={connection_id} />
            </span>
          </p>
        ))
      }
    </Loaded>
  );
}
