import { FOR_EVER, type Attempt, type AttemptPlan } from '../rail.js';
import { CALL_TIMEOUT_MS } from './ledger-server.js';
import type { View } from './ledger-view.js';

/** How many ledgers a signed transaction stays valid for: a little over a minute. */
export const LIFETIME_LEDGERS = 20;
/** A forgotten attempt may have been signed against a server that was ahead of this one. */
const PRESUMED_LIFETIME_LEDGERS = 2 * LIFETIME_LEDGERS;
const SLOW_LEDGER_MS = 5_000;

/** What an attempt on this rail stores. `expiry` is its `LastLedgerSequence`. */
type Plan = AttemptPlan & {
  expiry: number;
  notes: {
    network_id: number;
    /** The newest validated ledger when it was made. */
    ledger: number;
    last_ledger: number;
    /** How many earlier Sequences the server had yet to take. */
    behind?: number;
    fee?: string;
  };
};

export function planOf({ plan }: Attempt): Plan {
  return plan as Plan;
}

export function sequenceOf(attempts: readonly Attempt[]): number | undefined {
  return attempts.find(({ plan }) => plan.sequence !== undefined)?.plan.sequence;
}

/** One Sequence is used once, however often and however late it is sent. */
export function signedPlan(view: View, sequence: number, fee: bigint, expiry: number): Plan {
  return {
    answerBy: Date.now() + CALL_TIMEOUT_MS,
    expiry,
    repeatableUntil: FOR_EVER,
    sequence,
    notes: {
      ...notesOf(view, expiry),
      behind: Math.max(0, sequence - view.frontier),
      fee: fee.toString(),
    },
  };
}

/** Without a remembered Sequence, what was forgotten may have had any, so no repeat is harmless. */
export function presumedPlan(view: View, sequence: number | undefined): Plan {
  const expiry = view.index + PRESUMED_LIFETIME_LEDGERS;
  return {
    answerBy: Date.now() + PRESUMED_LIFETIME_LEDGERS * SLOW_LEDGER_MS,
    expiry,
    repeatableUntil: sequence === undefined ? undefined : FOR_EVER,
    sequence,
    notes: notesOf(view, expiry),
  };
}

function notesOf({ networkId, index }: View, expiry: number): Plan['notes'] {
  return { network_id: networkId, ledger: index, last_ledger: expiry };
}
