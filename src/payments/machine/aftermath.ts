import type { Completed, Observation } from '../../rails/observation.js';
import { liveAttempts } from '../../rails/rail.js';
import type { Operation } from '../operation.entity.js';
import { both, type Verdict } from './decision.js';
import { LOOK_UP_BUDGET, lookLater } from './pacing.js';
import type { Context, State } from './state.js';

/**
 * What an observation means for an operation that is final, and whose status can no longer change.
 * A reversal is appended to it. Anything that contradicts it is for an operator.
 */
export function aftermath(state: State, observation: Observation, context: Context): Verdict {
  const { operation } = state;
  const silences = (operation.progress.silences ?? 0) + 1;
  if (observation.kind === 'unclear' && silences < LOOK_UP_BUDGET) {
    return both(lookLater(state, context), { routine: true, progress: { silences } });
  }

  const done = {
    routine: true,
    waitMs: observation.lookAgainMs,
    progress: { silences: undefined, lookWaitMs: undefined },
  };
  if (contradicts(operation, observation)) {
    const summary = `It is ${operation.status} here, but the rail shows it ${observation.kind}.`;
    return { ...done, alert: { kind: 'discrepancy', summary } };
  }
  if (operation.status !== 'completed' || observation.kind !== 'completed') return done;
  const { discrepancy: summary } = observation;
  const flagged: Verdict = summary ? { ...done, alert: { kind: 'discrepancy', summary } } : done;
  return both(
    both(flagged, lateFee(operation, observation)),
    reversals(operation, observation, context),
  );
}

/**
 * Whether an answer that came late speaks against an operation that has ended. One that ended with an
 * attempt still live, and with no operator's help, ended on the rail's last word. That it was pending
 * before is no contradiction.
 */
export function contradictsLate(state: State, observation: Observation): boolean {
  const { operation } = state;
  const hadLastWord =
    liveAttempts(state).length > 0 && operation.failure?.code !== 'resolved_by_operator';
  return contradicts(operation, observation) && !(hadLastWord && observation.kind === 'pending');
}

function contradicts({ status }: Operation, observation: Observation): boolean {
  switch (observation.kind) {
    case 'completed':
    case 'confirmed':
      return status !== 'completed' && observation.money.amount > 0n;
    case 'pending':
      return status !== 'completed' && !observation.tentative;
    case 'declined':
    case 'abandoned':
    case 'absent':
      return status === 'completed';
    default:
      return false;
  }
}

/** Some providers learn their fee only after the money has moved. */
function lateFee({ feeAmount }: Operation, { fee }: Completed): Verdict {
  return fee && feeAmount === null
    ? { facts: { feeAmount: fee.amount, feeCurrency: fee.currency } }
    : {};
}

function reversals(
  operation: Operation,
  { reversals: shown = [] }: Completed,
  { now }: Context,
): Verdict {
  const known = operation.reversals ?? [];
  const fresh = shown.filter(
    ({ providerId, amount }) =>
      amount > 0n && !known.some((each) => each.providerId === providerId),
  );
  if (fresh.length === 0) return {};

  const at = new Date(now).toISOString();
  const total = fresh.reduce((sum, { amount }) => sum + amount, 0n);
  const reasons = fresh.map(({ reason }) => reason).join('; ');
  return {
    facts: {
      reversals: [
        ...known,
        ...fresh.map((each) => ({ ...each, amount: each.amount.toString(), at })),
      ],
      reversedAmount: operation.reversedAmount + total,
    },
    alert: {
      kind: 'reversal',
      summary: `The provider reversed ${total} ${operation.currency} (in smallest units): ${reasons}`,
    },
  };
}
