import type { CaseKind } from '../../cases/case-kinds.js';
import type { Failure } from '../../rails/failure.js';
import type { Sighting } from '../../rails/observation.js';
import { liveAttempts, type Attempt, type RailProfile } from '../../rails/rail.js';
import type { Operation } from '../operation.entity.js';

export interface State {
  operation: Operation;
  attempts: readonly Attempt[];
}

/** All that the machine knows of the world. It has no clock or random source of its own. */
export interface Context {
  now: number;
  random: () => number;
  retryBaseMs: number;
  rail: Pick<RailProfile, 'canAbandon' | 'serialRefunds' | 'pollMs'>;
  paused: boolean;
}

/** Something for an operator to look at. */
export interface Concern {
  kind: CaseKind;
  summary: string;
}

export type Ending = { status: 'canceled' } | { status: 'failed'; failure: Failure };

/** What the rail last showed. `vanished` means that it has since denied all knowledge. */
export interface Seen {
  kind: Sighting['kind'] | 'vanished';
  amount?: string;
  currency?: string;
}

/** The machine's own memory of an operation, stored with it. */
export interface Progress {
  /** Once set, no new transfer is ever asked for: the rail has this one. */
  seen?: Seen;
  /** The last look-up showed that another attempt is safe although one is live. */
  cleared?: 'repeat' | 'abandon';
  /** How it ends, once the rail can no longer complete it. */
  ending?: Ending;
  /** The database was restored, so it may have attempts that nobody remembers. */
  restored?: boolean;
  /** The open case, which closes when this goes. */
  concern?: Concern;
  /** Its last call met a fault of the connection. */
  faulted?: boolean;

  /** Tries that came to nothing. */
  tries?: number;
  sendWaitMs?: number;
  sendAt?: number;
  /** Look-ups in a row that settled nothing. */
  silences?: number;
  lookWaitMs?: number;
  lookAt?: number;
  /** When the rail was last heard from. */
  heardAt?: number;
}

/** False only when it is certain that the amount has not moved, and that nothing sent can move it. */
export function mayHaveEffect(state: State): boolean {
  const { seen, restored } = state.operation.progress;
  return seen !== undefined || restored === true || liveAttempts(state).length > 0;
}

/** A signer's nonce or Sequence that is left unused would block all its later ones. */
export function holdsSequence({ attempts }: State): boolean {
  return attempts.some(({ plan }) => plan.sequence !== undefined);
}

export function canAbandon({ operation }: State, { rail }: Context): boolean {
  return rail.canAbandon && operation.kind !== 'refund';
}
