// What merchants and operators can ask of an operation. Each gives a decision, or says why not.

import type { Observation } from '../../rails/observation.js';
import { liveAttempts } from '../../rails/rail.js';
import type { Operation } from '../operation.entity.js';
import { both, decide, ended, giveUp, type Decision, type Verdict } from './decision.js';
import { observe } from './state-machine.js';
import { isSighting, seenOf } from './sighting.js';
import {
  canAbandon,
  holdsSequence,
  mayHaveEffect,
  type Context,
  type Seen,
  type State,
} from './state.js';
import { isFinal } from './statuses.js';

export interface Denial {
  denied: string;
}

export interface Resolution {
  outcome: 'completed' | 'failed';
  settledAmount?: bigint;
  providerId?: string;
}

const CANCELED = { status: 'canceled' } as const;

export function cancel(state: State, context: Context): Decision | Denial {
  const { status, cancelRequestedAt, progress } = state.operation;
  if (isFinal(status)) return { denied: `It is already ${status}.` };

  const requested = { facts: { cancelRequestedAt: cancelRequestedAt ?? new Date(context.now) } };
  if (!mayHaveEffect(state))
    return decide(state, both(requested, giveUp(state, CANCELED)), context);
  if (status === 'confirmed' || progress.seen?.kind === 'completed') {
    return { denied: 'The rail already shows its effect.' };
  }
  if (!canAbandon(state, context)) {
    return {
      denied: 'It may have reached the rail, which cannot call it off. Wait for its outcome.',
    };
  }
  const ending = progress.ending ?? CANCELED;
  return decide(state, { ...requested, progress: { ending, cleared: undefined } }, context);
}

export function approve(state: State, context: Context): Decision | Denial {
  const { status, deadline } = state.operation;
  if (status !== 'held') return { denied: `It is ${status}, not held.` };
  if (context.now >= deadline.getTime()) return { denied: 'Its deadline has passed.' };
  return decide(state, { status: 'accepted' }, context);
}

export function reject(state: State, context: Context): Decision | Denial {
  const { status } = state.operation;
  return status === 'held' ? cancel(state, context) : { denied: `It is ${status}, not held.` };
}

/** An operator's word on an unknown outcome, weighed against a look-up made just now. */
export function resolve(
  state: State,
  resolution: Resolution,
  latest: Observation,
  context: Context,
): Decision | Denial {
  const { operation } = state;
  if (operation.status !== 'unknown') return { denied: `It is ${operation.status}, not unknown.` };
  if (latest.kind === 'unknowable' && latest.unsettled) return { denied: latest.unsettled };
  const known = operation.providerId;
  if (known !== null && (resolution.providerId ?? known) !== known) {
    return { denied: `The rail knows it as ${known}. Leave provider_id out.` };
  }

  const looked = observe(state, latest, 'look_up', context);
  const hasNothing = latest.kind === 'absent' || latest.kind === 'repeatable';
  if (resolution.outcome === 'completed' && hasNothing && !operation.progress.seen) {
    return { denied: 'The rail shows that it has not happened.' };
  }
  const denied = objection(looked, latest, resolution, context);
  if (denied !== undefined) return { denied };

  const { providerId, details, feeAmount, feeCurrency } = looked.operation;
  const facts = {
    providerId: resolution.providerId ?? providerId,
    details,
    feeAmount,
    feeCurrency,
  };
  return decide(state, both({ facts }, attested(operation, resolution)), context);
}

function attested({ amount }: Operation, { outcome, settledAmount = amount }: Resolution): Verdict {
  if (outcome === 'completed') return { status: outcome, facts: { settledAmount } };
  const detail = 'An operator confirmed that the amount did not move.';
  return ended({ status: outcome, failure: { code: 'resolved_by_operator', detail } });
}

/** What the rail shows. That something was pending counts for nothing once the rail has gone silent. */
function shownBy({ before, operation }: Decision, latest: Observation): Seen | undefined {
  if (latest.kind === 'pending') return { kind: 'pending' };
  if (isSighting(latest)) return seenOf(latest);
  const seen = isFinal(operation.status) ? before.progress.seen : operation.progress.seen;
  return seen?.kind === 'pending' || seen?.kind === 'vanished' ? undefined : seen;
}

function objection(
  looked: Decision,
  latest: Observation,
  { outcome, settledAmount }: Resolution,
  { now }: Context,
): string | undefined {
  const shown = shownBy(looked, latest);
  const wantsCompleted = outcome === 'completed';
  if (shown?.kind === 'completed') {
    if (shown.amount === '0')
      return wantsCompleted ? 'The rail shows that nothing arrived.' : undefined;
    if (!wantsCompleted) return 'The rail shows it completed.';
    const { amount, currency } = looked.operation;
    if (shown.currency !== currency) {
      return settledAmount === undefined
        ? `The rail shows that ${shown.amount} ${shown.currency} (in smallest units) moved. Send its worth in ${currency} as settled_amount.`
        : undefined;
    }
    return shown.amount === (settledAmount ?? amount).toString()
      ? undefined
      : `The rail shows that ${shown.amount} ${currency} (in smallest units) moved. Send that as settled_amount.`;
  }
  if (shown?.kind === 'declined' || shown?.kind === 'abandoned') {
    return wantsCompleted ? `The rail shows it ${shown.kind}.` : undefined;
  }
  if (shown) return `The rail shows it ${shown.kind}, and has yet to give its last word.`;

  const live = liveAttempts(looked);
  if (looked.operation.progress.restored) return 'It has not been looked up since the restore.';
  if (latest.kind === 'unknowable' && latest.quiet) return undefined;
  if (holdsSequence(looked) || live.some(({ plan }) => plan.quietAt === undefined)) {
    return 'What was sent can still take effect. Cancel it instead.';
  }

  const quietAt = Math.max(...live.map(({ plan }) => plan.quietAt ?? 0));
  return now < quietAt
    ? `An attempt can take effect until ${new Date(quietAt).toISOString()}.`
    : undefined;
}
