import type { List } from '../list.js';
import {
  route,
  type CallOptions,
  type ChangeOptions,
  type Once,
  type Transport,
  type Waiting,
} from '../transport.js';
import type { PageQuery } from '../types/common.js';
import type { NewPayment, NewRefund, Payment, PaymentQuery, Refund } from '../types/payments.js';
import { waitFor, type WaitOptions } from '../waiting.js';

type CreateOptions = Once & CallOptions & Waiting;

interface ReadOptions extends CallOptions, Waiting {
  /** Prompts a look-up and, with `waitSeconds`, waits for a later version than this. */
  afterVersion?: number;
}

/** Without `Prefer`, a replay would show a payment that has since failed as still accepted. */
const AS_IT_IS_NOW = { waitSeconds: 0 };

/** What payments and refunds have in common. */
abstract class Operations<Result extends Payment | Refund> {
  constructor(protected readonly transport: Transport) {}

  protected abstract pathOf(id: string): string;

  async get(id: string, { afterVersion, ...options }: ReadOptions = {}): Promise<Result> {
    const query = { after_version: afterVersion };
    return this.transport.json('GET', this.pathOf(id), { ...options, query });
  }

  /** Gives it once it is final or has a `next_action`. Throws `StillPendingError` if time runs out. */
  async wait(id: string, options?: WaitOptions): Promise<Result> {
    return waitFor(this.transport, this.pathOf(id), options);
  }
}

export class Payments extends Operations<Payment> {
  /** The answer means accepted, not paid: look at its `status`. */
  async create(body: NewPayment, options: CreateOptions): Promise<Payment> {
    return this.transport.json('POST', '/payments', { ...AS_IT_IS_NOW, ...options, body });
  }

  list(query?: PaymentQuery, options?: CallOptions): List<Payment> {
    return this.transport.list('/payments', query, options);
  }

  /** Unless the answer is `canceled`, the rail is still being asked, and it may yet complete. */
  async cancel(id: string, options?: ChangeOptions & Waiting): Promise<Payment> {
    const path = route`/payments/${id}/cancel`;
    return this.transport.change('POST', path, {}, { ...AS_IT_IS_NOW, ...options });
  }

  protected pathOf(id: string): string {
    return route`/payments/${id}`;
  }
}

export class Refunds extends Operations<Refund> {
  /** The answer means accepted, not refunded: look at its `status`. */
  async create(paymentId: string, body: NewRefund, options: CreateOptions): Promise<Refund> {
    const path = route`/payments/${paymentId}/refunds`;
    return this.transport.json('POST', path, { ...AS_IT_IS_NOW, ...options, body });
  }

  list(paymentId: string, query?: PageQuery, options?: CallOptions): List<Refund> {
    return this.transport.list(route`/payments/${paymentId}/refunds`, query, options);
  }

  protected pathOf(id: string): string {
    return route`/refunds/${id}`;
  }
}
