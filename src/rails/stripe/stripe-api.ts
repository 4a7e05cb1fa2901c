import { setTimeout as sleep } from 'node:timers/promises';
import Stripe from 'stripe';
import { RailError } from '../provider-call.js';
import { Pacer } from './pacer.js';
import { transportTo } from './transport.js';

const PAGE_SIZE = 100;
/** Stripe keeps a key for 24 hours from its first use. The last hour is left as a margin. */
export const KEY_LIFETIME_MS = 23 * 3_600_000;

/** In live mode, one endpoint may have a quarter of the account's rate. */
const ENDPOINT_SHARE = 0.25;
/** Stripe's limits are counted by the second. */
const HOLD_AFTER_429_MS = 1_000;

/** Calls that Stripe limits together. */
type Endpoint =
  | `intents.${'create' | 'confirm' | 'cancel' | 'read' | 'list'}`
  | `refunds.${'create' | 'read' | 'list'}`
  | 'disputes.list';

interface Access {
  secretKey: string;
  baseUrl: string;
  timeoutMs: number;
  requestsPerSecond: number;
  livemode: boolean;
}

/** The SDK for one account, with its calls paced. */
export class StripeApi {
  readonly sdk: Stripe;
  private readonly account: Pacer;
  private readonly endpoints = new Map<Endpoint, Pacer>();

  constructor(private readonly access: Access) {
    this.account = new Pacer(access.requestsPerSecond);
    this.sdk = new Stripe(access.secretKey, {
      httpClient: transportTo(access.baseUrl, (status) => {
        // Something else is using the account's allowance too, so everyone here stands back.
        if (status === 429) this.account.holdUntil(performance.now() + HOLD_AFTER_429_MS);
      }),
      timeout: access.timeoutMs,
      maxNetworkRetries: 0,
      telemetry: false,
    });
  }

  /** Waits until one more call to the endpoint is within the limits. */
  async turn(endpoint: Endpoint): Promise<void> {
    const { requestsPerSecond, livemode } = this.access;
    const own =
      this.endpoints.get(endpoint) ??
      new Pacer(requestsPerSecond * (livemode ? ENDPOINT_SHARE : 1));
    this.endpoints.set(endpoint, own);
    for (const pacer of [own, this.account]) {
      const now = performance.now();
      const waitMs = pacer.reserve(now) - now;
      if (waitMs > 0) await sleep(waitMs);
    }
  }

  async call<Result>(endpoint: Endpoint, call: (sdk: Stripe) => Promise<Result>): Promise<Result> {
    await this.turn(endpoint);
    return call(this.sdk);
  }

  /** One page, and the cursor of the next. A page that could hide an item is never taken for whole. */
  async page<Item extends { id: string }>(
    endpoint: Endpoint,
    list: ListCall<Item>,
    after: string | undefined,
  ): Promise<{ items: Item[]; next: string | undefined }> {
    const paging = { limit: PAGE_SIZE, starting_after: after };
    const page: Partial<Stripe.ApiList<Item>> = await this.call(endpoint, (sdk) =>
      list(sdk, paging),
    );
    const { data: items, has_more: hasMore } = page;
    const next = items?.at(-1)?.id;
    if (!Array.isArray(items) || (hasMore && (next === undefined || next === after))) {
      throw new RailError('Stripe sent a list that cannot be read.');
    }
    return { items, next: hasMore ? next : undefined };
  }

  /** Every item of a list. The SDK's own paging would not be paced. */
  async *each<Item extends { id: string }>(
    endpoint: Endpoint,
    list: ListCall<Item>,
  ): AsyncGenerator<Item> {
    let after: string | undefined;
    do {
      const { items, next } = await this.page(endpoint, list, after);
      yield* items;
      after = next;
    } while (after !== undefined);
  }
}

type ListCall<Item> = (
  sdk: Stripe,
  paging: Stripe.PaginationParams,
) => Promise<Stripe.ApiList<Item>>;
