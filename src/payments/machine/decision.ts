import { isDeepStrictEqual } from 'node:util';
import type { ConnectionFault } from '../../rails/observation.js';
import type { Attempt } from '../../rails/rail.js';
import type { Operation } from '../operation.entity.js';
import {
  holdsSequence,
  type Concern,
  type Context,
  type Ending,
  type Progress,
  type State,
} from './state.js';
import { isFinal, transitionsBetween, type Status, type Transition } from './statuses.js';

/** What a rule concludes. Whatever it leaves out stays as it is. */
export interface Verdict {
  status?: Status;
  facts?: Partial<Operation>;
  progress?: Progress;
  started?: Attempt;
  /** Attempts that are now proved to have had no effect. */
  voided?: readonly Attempt[];
  /** When a worker should next take it up. Without it, at once, or never if it is final. */
  waitMs?: number;
  /** A case that only an operator closes. */
  alert?: Concern;
  fault?: ConnectionFault;
  /** If it changes nothing that anyone can see, it is not worth a version or a timeline entry. */
  routine?: boolean;
}

/** The state that follows, and all that must be stored with it. */
export interface Decision extends State, Pick<Verdict, 'started' | 'alert' | 'fault'> {
  before: Operation;
  transitions: Transition[];
  voided: readonly Attempt[];
  /** Null when no work is left. */
  waitMs: number | null;
}

export function decide(
  { operation: before, attempts }: State,
  verdict: Verdict,
  { now }: Context,
): Decision {
  const { status = before.status, facts, started, voided = [], alert, fault } = verdict;
  const at = new Date(now);
  const transitions = transitionsBetween(before.status, status);
  const operation = {
    ...before,
    ...facts,
    status,
    progress: Object.assign({}, before.progress, verdict.progress),
  };

  if (transitions.length > 0 && isFinal(status)) {
    Object.assign(operation, { progress: {}, nextAction: null, refundTurn: false, endedAt: at });
  }
  if (!verdict.routine || voided.length > 0 || alert || differsVisibly(before, operation)) {
    operation.version += 1;
    operation.updatedAt = at;
  }

  const earlier = attempts.map((each) =>
    voided.includes(each) ? { ...each, voidedAt: at } : each,
  );
  return {
    before,
    operation,
    attempts: started ? [...earlier, started] : earlier,
    transitions,
    started,
    voided,
    alert,
    fault,
    waitMs: verdict.waitMs ?? (isFinal(status) ? null : 0),
  };
}

function differsVisibly(before: Operation, after: Operation): boolean {
  const visible = (operation: Operation) => ({
    ...operation,
    progress: operation.progress.concern,
  });
  return !isDeepStrictEqual(visible(before), visible(after));
}

export function ended(ending: Ending): Verdict {
  const failure = ending.status === 'failed' ? ending.failure : null;
  return { status: ending.status, facts: { failure } };
}

/** Ends an operation that has no live attempt. One that holds a sequence must first use it up. */
export function giveUp(state: State, ending: Ending): Verdict {
  return holdsSequence(state) ? { status: 'processing', progress: { ending } } : ended(ending);
}

/** The second verdict's word stands wherever both speak. Spreads that add fields are slow on Node 20. */
export function both(first: Verdict, second: Verdict): Verdict {
  return Object.assign({}, first, second, {
    facts: Object.assign({}, first.facts, second.facts),
    progress: Object.assign({}, first.progress, second.progress),
  });
}
