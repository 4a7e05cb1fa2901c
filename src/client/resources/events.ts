import { OutcomeUnknownError } from '../fetch/outcome-unknown.js';
import { askedPauseMs, pause, setting } from '../fetch/retry-policy.js';
import type { List } from '../list.js';
import { route, type CallOptions, type ChangeOptions, type Transport } from '../transport.js';
import type { PageQuery } from '../types/common.js';
import type { DeliveryAttempt, EventQuery, PayonceEvent } from '../types/webhooks.js';

export interface FeedQuery extends Omit<EventQuery, 'cursor'> {
  /** A `cursor` that the feed gave. Without one it starts at the oldest event. */
  after?: string | undefined;
}

export interface FeedOptions extends CallOptions {
  /** Waits for new events, through outages too, until `signal` fires. */
  follow?: boolean;
  /** The pause after finding nothing new: a second, unless it is given. */
  pollMs?: number;
}

export interface FeedEntry {
  event: PayonceEvent;
  /** Store it once the event is handled. Going on from it may repeat events, and skips none. */
  cursor: string;
}

interface FeedPage {
  data: PayonceEvent[];
  next_cursor: string;
}

export class Events {
  constructor(private readonly transport: Transport) {}

  async get(id: string, options?: CallOptions): Promise<PayonceEvent> {
    return this.transport.json('GET', route`/events/${id}`, options);
  }

  list(query?: EventQuery, options?: CallOptions): List<PayonceEvent> {
    return this.transport.list('/events', query, options);
  }

  /** Reads forwards, oldest first, until it has caught up. */
  async *feed(
    query: FeedQuery = {},
    { follow = false, pollMs = 1000, ...options }: FeedOptions = {},
  ): AsyncGenerator<FeedEntry> {
    setting('pollMs', pollMs);
    let after = query.after ?? '';
    while (!(follow && options.signal?.aborted)) {
      let page: FeedPage;
      try {
        page = await this.transport.json('GET', '/events', {
          ...options,
          query: { ...query, after },
        });
      } catch (error) {
        if (follow && options.signal?.aborted) return;
        if (!(follow && error instanceof OutcomeUnknownError)) throw error;
        await pause(pollMs + askedPauseMs(error.response), options.signal);
        continue;
      }

      // A cursor stands for a whole page, so only the page's last event may move it on.
      for (const event of page.data) {
        yield { event, cursor: event === page.data.at(-1) ? page.next_cursor : after };
      }
      after = page.next_cursor;
      if (page.data.length > 0) continue;
      if (!follow) return;
      await pause(pollMs, options.signal);
    }
  }

  attempts(id: string, query?: PageQuery, options?: CallOptions): List<DeliveryAttempt> {
    return this.transport.list(route`/events/${id}/attempts`, query, options);
  }

  /** Sends it again, to one endpoint or to each that takes its type. */
  async replay(
    id: string,
    body: { endpoint_id?: string } = {},
    options?: ChangeOptions,
  ): Promise<PayonceEvent & { endpoint_ids: string[] }> {
    return this.transport.change('POST', route`/events/${id}/replay`, body, options);
  }
}
