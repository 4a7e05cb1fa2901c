import type { Money } from '../platform/money.js';
import type { Failure } from './failure.js';

/** What the buyer must do. The other fields are the rail's, and are shown as they are. */
export interface NextAction {
  type: 'virtual_account' | 'redirect' | 'stripe_sdk';
  [field: string]: unknown;
}

/** Scalars only, each picked by name from the provider's answer. Never a secret or a URL of ours. */
export type Evidence = Record<string, string | number | boolean | null | undefined>;

/** Something is wrong with the connection, not with this operation: a revoked key, an empty wallet. */
export interface ConnectionFault {
  detail: string;
  /** Nothing more may be sent until an operator has looked. */
  pause?: boolean;
}

/** Money that went back after an operation completed. `providerId` tells one from another. */
export interface Undoing {
  providerId: string;
  amount: bigint;
  reason: string;
}

interface Common {
  evidence?: Evidence;
  fault?: ConnectionFault;
  /** For a completed operation: there will be more to learn after this long, such as its fee. */
  lookAgainMs?: number;
}

/** What a rail shows of the operation's own object. */
interface Shown extends Common {
  providerId?: string;
  /** What the rail holds or delivered. It is compared with what was asked. */
  money?: Money;
  /**
   * Everything that the operation has cost so far, whether or not it succeeded. A refund that
   * gives a fee back has a negative one.
   */
  fee?: Money;
  details?: Evidence;
}

/** The rail holds it, and has not decided. */
export interface Pending extends Shown {
  kind: 'pending';
  nextAction?: NextAction;
  /** It may yet vanish without contradiction, like a transaction that a node has only queued. */
  tentative?: boolean;
  /** Why it will not move on without an operator. */
  stuck?: string;
}

/** The rail shows the effect, but could still take it back. */
export interface Confirmed extends Shown {
  kind: 'confirmed';
  money: Money;
}

export interface Completed extends Shown {
  kind: 'completed';
  money: Money;
  /** All that the provider has undone so far: disputes, a bounced refund, a withdrawn deposit. */
  reversals?: Undoing[];
  /** All refunds so far that were made at the provider and not through us. */
  providerRefunds?: Undoing[];
  /** Money has moved in a way that only an operator can put in the books. */
  discrepancy?: string;
}

/** The rail's last word on the operation: no attempt moved the amount, and none ever will. */
export interface Declined extends Shown {
  kind: 'declined';
  failure: Failure;
}

/** It was declined, but someone could still complete it. It must be abandoned before it has failed. */
export interface Declining extends Shown {
  kind: 'declining';
  failure: Failure;
}

/** As final as `declined`, and because it was called off. */
export interface Abandoned extends Shown {
  kind: 'abandoned';
}

/** The attempt that this answers had no effect and never will. It says nothing of any other. */
export interface Refused extends Common {
  kind: 'refused';
  failure: Failure;
  /** Whether a later attempt could fare better. */
  retryable: boolean;
  retryAfterMs?: number;
  /** A rate limit turned it away. It waits its turn, and spends none of its budget of tries. */
  throttled?: boolean;
  /** What it must wait for, with a case, for as long as its deadline allows. */
  stuck?: string;
}

/** Nothing had happened by `asOf`, on the clock of the attempts' `expiry`. */
export interface Absent extends Common {
  kind: 'absent';
  asOf: number;
  /** Its attempts expired only while waiting their turn, so they spend none of its budget. */
  blameless?: boolean;
}

/** The latest attempt has not taken effect, and the rail would make a repeat of it harmless. */
export interface Repeatable extends Common {
  kind: 'repeatable';
}

/** Says nothing about the operation. */
export interface Unclear extends Common {
  kind: 'unclear';
  reason: string;
}

/** No look-up can tell what happened. */
export interface Unknowable extends Common {
  kind: 'unknowable';
  /** The rail has shown something for it, so a later "not found" is no proof. */
  exists?: boolean;
  /** The provider has no look-up at all, for any operation or key. */
  noLookUp?: boolean;
  reason: string;
  /** Why an operator could not know either, just yet. */
  unsettled?: string;
  /** Nothing signed can land any more, and no sequence is left unused: an operator may attest it. */
  quiet?: boolean;
  /** Its sequence is still unused, so calling it off would settle the matter. */
  abandonable?: boolean;
}

export type Sighting = Pending | Confirmed | Completed | Declined | Declining | Abandoned;
export type Observation = Sighting | Refused | Absent | Repeatable | Unclear | Unknowable;
