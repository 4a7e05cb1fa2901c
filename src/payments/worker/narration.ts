// The timeline's words for what workers do and see.

import type { Observation } from '../../rails/observation.js';
import type { Attempt } from '../../rails/rail.js';
import type { Entry } from '../../timeline/timeline.js';
import type { Source } from '../machine/state-machine.js';
import type { State } from '../machine/state.js';
import type { Cause } from '../store/recorder.js';

const PURPOSES = {
  execute: 'is about to be sent',
  abandon: 'is about to be sent, to call the operation off',
  presumed: 'stands for anything sent and then forgotten in a restore of the database',
};

export function attemptCause({ id, number, purpose, plan, transactionHash }: Attempt): Cause {
  const evidence = {
    purpose,
    answer_by: new Date(plan.answerBy).toISOString(),
    sequence: plan.sequence,
    transaction_hash: transactionHash ?? undefined,
    ...plan.notes,
  };
  const summary = `Attempt ${number} ${PURPOSES[purpose]}.`;
  return {
    entries: [{ kind: 'attempt', summary, attempt_id: id, evidence }],
    evidence: { attempt: number },
    attemptId: id,
  };
}

export function observationCause(state: State, observation: Observation, source: Source): Cause {
  const entry = observationEntry(state, observation, source);
  return { entries: [entry], evidence: entry.evidence, attemptId: entry.attempt_id };
}

export function observationEntry(
  { attempts }: State,
  observation: Observation,
  source: Source,
): Entry & { evidence: object } {
  const isAnswer = typeof source === 'object';
  const from = isAnswer
    ? `Attempt ${source.number}`
    : { look_up: 'Look-up', prepare: 'Before sending' }[source];
  const shown = 'money' in observation || 'providerId' in observation ? observation : undefined;
  return {
    kind: 'observation',
    summary: `${from}: ${meaningOf(observation)}`,
    attempt_id: (isAnswer ? source : attempts.at(-1))?.id,
    evidence: Object.assign({}, observation.evidence, {
      source: isAnswer ? 'answer' : source,
      result: observation.kind,
      provider_id: shown?.providerId,
      amount: shown?.money?.amount.toString(),
      currency: shown?.money?.currency,
      fault: observation.fault?.detail,
    }),
  };
}

function meaningOf(observation: Observation): string {
  switch (observation.kind) {
    case 'pending':
      return observation.nextAction ? 'it is waiting for the buyer.' : 'it is pending at the rail.';
    case 'confirmed':
      return 'the rail shows it, but not yet as final.';
    case 'completed':
      return 'the rail shows it completed.';
    case 'declined':
      return `it was declined. ${observation.failure.detail}`;
    case 'declining':
      return `it was declined, and must be called off. ${observation.failure.detail}`;
    case 'abandoned':
      return 'the rail shows it called off.';
    case 'refused':
      return `nothing was applied. ${observation.failure.detail}`;
    case 'absent':
      return 'the rail has no such transfer.';
    case 'repeatable':
      return 'it has not taken effect, and can be repeated safely.';
    case 'unclear':
      return `the outcome is unclear. ${observation.reason}`;
    case 'unknowable':
      return `the outcome cannot be learned. ${observation.reason}`;
  }
}
