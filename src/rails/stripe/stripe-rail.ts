import { Problem } from '../../platform/http/problem.js';
import { parse } from '../../platform/input/parse.js';
import type { Observation, Refused } from '../observation.js';
import { credentialOf, RailError } from '../provider-call.js';
import {
  FOR_EVER,
  type Attempt,
  type AttemptPlan,
  type Notice,
  type OpenRail,
  type Order,
  type Period,
  type Prepared,
  type Purpose,
  type Rail,
  type RailProfile,
  type Transfer,
} from '../rail.js';
import { toStripeAmount } from './amounts.js';
import { listBook } from './book.js';
import {
  asRefused,
  asUnclear,
  isSavedError,
  troubleOf,
  unavailable,
  type Trouble,
} from './errors.js';
import { confirmOrCancel, createIntent, lookUpCharge } from './intents.js';
import { subjectsOf } from './notices.js';
import { readRefund } from './readings.js';
import { createRefund, findRefund, lookUpRefund } from './refunds.js';
import { KEY_LIFETIME_MS, StripeApi } from './stripe-api.js';
import { StripeRefundOptions, StripeSettings, StripeSource } from './stripe-input.js';

const STRIPE_URL = 'https://api.stripe.com';
/** The SDK's own default. A confirm waits for the card's issuer. */
const DEFAULT_TIMEOUT_MS = 80_000;
const DEFAULT_DEADLINE_MS = 24 * 3_600_000;
/** Four fifths of what Stripe allows an account, which leaves room for a burst. */
const DEFAULT_RATE = { live: 80, test: 20 };
const MAX_CONCURRENCY = 1_024;
/** Stripe can finish a call well after it has answered 500. */
const QUIET_MS = 3_600_000;

export const open: OpenRail = (settings) =>
  new StripeRail(parse(StripeSettings, settings, 'settings.'));

class StripeRail implements Rail {
  readonly profile: RailProfile;
  private readonly api: StripeApi;
  private readonly timeoutMs: number;

  constructor(private readonly settings: StripeSettings) {
    const { secret_key: secretKey, timeout_ms: timeoutMs = DEFAULT_TIMEOUT_MS } = settings;
    const baseUrl = new URL(settings.base_url ?? STRIPE_URL).href.replace(/\/+$/, '');
    const livemode = !/^.k_test_/.test(secretKey);
    const mode = livemode ? 'live' : 'test';
    const requestsPerSecond = settings.requests_per_second ?? DEFAULT_RATE[mode];
    this.timeoutMs = timeoutMs;
    this.api = new StripeApi({ secretKey, baseUrl, timeoutMs, requestsPerSecond, livemode });
    this.profile = {
      kinds: ['charge', 'refund'],
      livemode,
      fiat: true,
      assets: new Map(),
      canAbandon: true,
      serialRefunds: false,
      defaultDeadlineMs: DEFAULT_DEADLINE_MS,
      // Enough to use the whole rate, and so few that a backlog waits in the outbox and not here.
      concurrency: Math.min(requestsPerSecond, MAX_CONCURRENCY),
      account: `${baseUrl} ${mode}`,
      credential: credentialOf(secretKey),
      publicSettings: {
        timeout_ms: timeoutMs,
        requests_per_second: requestsPerSecond,
        checks_signatures: settings.webhook_secret !== undefined,
      },
    };
  }

  check(order: Order): object | null {
    const { kind, instrument } = order;
    toStripeAmount(order);
    if (kind === 'refund') return instrument && parse(StripeRefundOptions, instrument, 'options.');

    const source = parse(StripeSource, instrument ?? {}, 'source.');
    if (source.off_session && source.setup_future_usage) {
      const detail = 'cannot go with off_session: a card is saved while its owner is present.';
      throw Problem.invalid({ field: 'source.setup_future_usage', detail });
    }
    return source;
  }

  /** The attempt's turn is waited for here, so that pacing takes none of its time. */
  async prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Refused> {
    if (purpose === 'presumed') return { kind: 'prepared', plan: this.plan(transfer, purpose) };
    if (transfer.kind === 'refund') {
      if (!transfer.refundOf?.providerId) return NO_INTENT;
      await this.api.turn('refunds.create');
      return { kind: 'prepared', plan: this.plan(transfer, purpose) };
    }
    try {
      const providerId = transfer.providerId ?? (await createIntent(this.api, transfer));
      await this.api.turn(purpose === 'abandon' ? 'intents.cancel' : 'intents.confirm');
      return { kind: 'prepared', plan: this.plan(transfer, purpose), providerId };
    } catch (error) {
      // Even an unclear answer moved no money, since nobody can confirm an intent that we never saw.
      return asRefused(troubleOf(error));
    }
  }

  async send(transfer: Transfer, attempt: Attempt): Promise<Observation> {
    const timeLeftMs = attempt.plan.answerBy - Date.now();
    if (timeLeftMs <= 0) return TOO_LATE;
    const isRefund = transfer.kind === 'refund';
    try {
      return await (isRefund
        ? createRefund(this.api, transfer, timeLeftMs)
        : confirmOrCancel(this.api, transfer, attempt, timeLeftMs));
    } catch (error) {
      const trouble = troubleOf(error);
      if (trouble.kind === 'throttled' || trouble.kind === 'fault') return asRefused(trouble);
      return isRefund
        ? this.refundTrouble(transfer, trouble)
        : this.intentTrouble(transfer, attempt, trouble);
    }
  }

  lookUp(transfer: Transfer): Promise<Observation> {
    const lookUp = transfer.kind === 'refund' ? lookUpRefund : lookUpCharge;
    return lookUp(this.api, transfer).catch((error: unknown) => asUnclear(troubleOf(error)));
  }

  list(period: Period, cursor: string | null) {
    return listBook(this.api, period, cursor).catch((error: unknown) => {
      throw new RailError(troubleOf(error).failure.detail);
    });
  }

  /** Stripe's balance also moves with payouts and conversions, so it would never match the ledger. */
  balances(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  readNotice(notice: Notice): string[] {
    return subjectsOf(notice, this.settings.webhook_secret);
  }

  private plan({ kind, createdAt }: Transfer, purpose: Purpose): AttemptPlan {
    const now = Date.now();
    const answerBy = now + this.timeoutMs;
    // A forgotten attempt can have used the key at any time since the refund was accepted.
    const keyUsedAt = purpose === 'presumed' ? createdAt.getTime() : now;
    const repeatableUntil = kind === 'refund' ? keyUsedAt + KEY_LIFETIME_MS : FOR_EVER;
    return { answerBy, repeatableUntil, quietAt: answerBy + QUIET_MS };
  }

  private async intentTrouble(
    transfer: Transfer,
    { purpose }: Attempt,
    trouble: Trouble,
  ): Promise<Observation> {
    const { kind, failure, evidence } = trouble;
    if (kind === 'unclear') return asUnclear(trouble);
    if (kind === 'rejected' && purpose === 'execute')
      return { kind: 'declining', failure, evidence };
    return this.lookUp(transfer);
  }

  private async refundTrouble(transfer: Transfer, trouble: Trouble): Promise<Observation> {
    const { kind, failure, replayed, evidence } = trouble;
    if (isSavedError(trouble)) {
      const reason = 'Stripe met an error while making the refund, and may yet finish it.';
      return { kind: 'unknowable', reason, evidence };
    }
    if (kind === 'unclear') return asUnclear(trouble);
    const made = kind === 'overtaken' ? await findRefund(this.api, transfer) : undefined;
    if (made) return readRefund(made);
    return replayed ? { kind: 'declined', failure, evidence } : asRefused(trouble);
  }
}

const TOO_LATE = asRefused({
  kind: 'throttled',
  failure: unavailable("The attempt's time ran out before it was sent."),
});

const NO_INTENT = asRefused({
  kind: 'rejected',
  failure: { code: 'not_refundable', detail: 'Its charge was resolved without a PaymentIntent.' },
});
