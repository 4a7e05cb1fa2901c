import type { Money } from '../platform/money.js';
import type { Evidence, Observation, Refused } from './observation.js';

export type Kind = 'charge' | 'payout' | 'refund';

/** What the API calls each kind's instrument. */
export const INSTRUMENT_FIELD = {
  charge: 'source',
  payout: 'destination',
  refund: 'options',
} as const;

/** What is asked of a rail. */
export interface Order extends Money {
  kind: Kind;
  reference: string | null;
  /** A charge's `source`, a payout's `destination` or a refund's `options`. */
  instrument: object | null;
}

/** An accepted order, as its rail sees it. */
export interface Transfer extends Order {
  /** The same on every attempt. Provider keys derive from it. */
  id: string;
  createdAt: Date;
  providerId: string | null;
  /** It has completed here, so whatever undoes it now is a reversal and not a decline. */
  completed: boolean;
  /** A reversal has been recorded against it. */
  reversed: boolean;
  /** Its fee is known, so a rail that must search for one need not. */
  hasFee: boolean;
  /** A look-up has shown its effect. A view of the rail that lacks it may only be older. */
  confirmed: boolean;
  /** A refund's reason. */
  reason: string | null;
  /** The charge that a refund gives back. */
  refundOf: (Order & { id: string; providerId: string | null }) | null;
  attempts: readonly Attempt[];
}

/**
 * `execute` asks for the transfer, and `abandon` makes sure that it never happens. A `presumed`
 * attempt is never sent: it stands for whatever was sent and then forgotten in a restore.
 */
export type Purpose = 'execute' | 'abandon' | 'presumed';

/** The `repeatableUntil` of a protection that never lapses. Plans are JSON, which has no infinity. */
export const FOR_EVER = Number.MAX_SAFE_INTEGER;

/** What is stored before an attempt is sent, and how its fate can be learned. Times are epoch ms. */
export interface AttemptPlan {
  /** When its call will have been answered or given up. */
  answerBy: number;
  /** It cannot take effect after this, on the rail's own clock: a time, or a ledger's index. */
  expiry?: number;
  /** Until then, the rail makes a repeat harmless: a provider key in force, the same nonce. */
  repeatableUntil?: number;
  /** From then an operator may attest its outcome. Absent while signed bytes could land. */
  quietAt?: number;
  /** The signer's nonce or Sequence. Every attempt of an operation has the same one. */
  sequence?: number;
  /** The most that it can take from the signer, fees included, as digits by currency. */
  reserves?: Record<string, string>;
  /** The rail's own notes. They are shown in the timeline, so hold no secret. */
  notes?: Evidence;
}

export interface Prepared {
  kind: 'prepared';
  plan: AttemptPlan;
  /** Claimed before the send, so that one provider object never backs two operations. */
  providerId?: string;
  transactionHash?: string;
  /** Stored encrypted. */
  signedBytes?: string;
}

/** An attempt that can be finished only once it has the signer's next nonce or Sequence. */
export interface Unsigned {
  kind: 'unsigned';
  /** The first sequence whose spending is not yet in the balance that the rail has read. */
  unspentFrom?: number;
  /**
   * Runs under the signer's lock, and so makes no network call. `next` is one past the highest that
   * this connection has used, or 0. The plan names the one taken, which is `next` or higher.
   * `reserved` is what the sequences from `unspentFrom` on reserve, whichever process signed them.
   */
  sign(next: number, reserved: ReadonlyMap<string, bigint>): Promise<Prepared | Refused>;
}

export interface Attempt {
  id: string;
  number: number;
  purpose: Purpose;
  startedAt: Date;
  plan: AttemptPlan;
  transactionHash: string | null;
  signedBytes: string | null;
  /** When it was proved to have had no effect. Until then it is live. */
  voidedAt: Date | null;
}

/** The attempts, of any purpose or of one, that are not proved to have had no effect. */
export function liveAttempts(
  { attempts }: { attempts: readonly Attempt[] },
  purpose?: Purpose,
): Attempt[] {
  return attempts.filter((each) => !each.voidedAt && (!purpose || each.purpose === purpose));
}

/** What a connection's settings imply. */
export interface RailProfile {
  kinds: readonly Kind[];
  livemode: boolean;
  /** Whether it takes ISO 4217 currencies. */
  fiat: boolean;
  /** Its other currencies, with their decimals. */
  assets: ReadonlyMap<string, number>;
  /** What each asset is at the rail, such as a token's contract. It can never change. */
  assetIds?: ReadonlyMap<string, string>;
  canAbandon: boolean;
  /** A payment's refunds must reach the provider one at a time. */
  serialRefunds: boolean;
  defaultDeadlineMs: number;
  /** How often to look at something pending. Without it, the waits grow. */
  pollMs?: number;
  /** How many operations one process may work on at once. */
  concurrency: number;
  /** The provider account or network. New settings must give the same one. */
  account: string;
  /**
   * The fingerprint of a key that could belong to any account. Settings that give another are taken
   * only once they can see one of the connection's payments.
   */
  credential?: string;
  /** The network and address that it signs for, which no other connection may use. */
  signer?: string;
  /** The settings that may be shown. */
  publicSettings: object;
}

/** One line of a rail's own book. */
export interface RailRecord extends Money {
  kind: Kind;
  status: 'pending' | 'confirmed' | 'completed' | 'declined';
  providerId: string;
  /** Our operation's id, where the provider keeps it. */
  operationId?: string;
  /** For a refund, its charge's provider id. A look-up of that charge finds a provider's own refund. */
  refundOf?: string;
  fee?: Money;
  at: Date;
}

export interface Period {
  from: Date;
  /** Excluded. */
  to: Date;
}

export interface Notice {
  headers: Readonly<Record<string, string | string[] | undefined>>;
  body: Buffer;
}

/**
 * Talks to one provider account. It reports what it sees and decides nothing: when to send, repeat,
 * look or give up is the state machine's business. Whatever `send` or `lookUp` throws is unclear.
 */
export interface Rail {
  readonly profile: RailProfile;

  /** Throws a `Problem` for an order that could never succeed. Gives the instrument to store. */
  check(order: Order): object | null;

  /**
   * Works out what must be stored before an attempt. It may call the provider, but only in ways that
   * move no money.
   */
  prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Unsigned | Refused>;

  send(transfer: Transfer, attempt: Attempt): Promise<Observation>;

  lookUp(transfer: Transfer): Promise<Observation>;

  /** One page of the rail's book. It throws if it cannot give all of the page. */
  list(
    period: Period,
    cursor: string | null,
  ): Promise<{ records: RailRecord[]; next: string | null }>;

  /** What the rail holds now, or undefined if it cannot say. */
  balances(): Promise<Money[] | undefined>;

  /**
   * The provider ids, operation ids or references that a provider's own webhook is about. Throws a
   * `Problem` for a forgery.
   */
  readNotice?(notice: Notice): string[];

  /** For an operator: a signer's address and funds, and whatever blocks it. */
  inspect?(): Promise<object>;
}

/** Checks settings, throwing a `Problem` that names the field. It makes no network call. */
export type OpenRail = (settings: object) => Rail;
