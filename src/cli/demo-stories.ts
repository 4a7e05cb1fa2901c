import { randomInt } from 'node:crypto';
import type { DemoClient, Thing } from './demo-client.js';

export interface Parties {
  shop: DemoClient;
  operator: DemoClient;
  sandbox: DemoClient;
}

interface Payment extends Thing {
  provider_id: string | null;
  ended_at: string | null;
}

/** While the demo runs, a payment in pounds above this needs approval. */
export const APPROVAL_ABOVE = '100000';

const EVERYDAY_ORDERS = 36;
const PRICES = [
  ['USD', 50],
  ['KRW', 1000],
  ['EUR', 50],
  ['JPY', 100],
] as const;

const hasEnded = ({ ended_at }: Payment) => ended_at !== null;
const isUnknown = ({ status }: Payment) => status === 'unknown';
const isAtRail = ({ provider_id }: Payment) => provider_id !== null;
const atOnce = () => true;

/** Payments of every kind that the sandbox can make. */
export class Stories {
  /** A reference is held for good, so each run numbers its orders afresh. */
  private order = randomInt(1_000, 100_000) * 100;
  count = 0;

  constructor(private readonly parties: Parties) {}

  async everyday(): Promise<void> {
    for (let round = 0; round < EVERYDAY_ORDERS / PRICES.length; round++) {
      const orders = PRICES.map(([currency, step]) => {
        const simulate = randomInt(10) === 0 ? 'decline' : undefined;
        return this.charge(String(randomInt(9, 250) * step), currency, simulate);
      });
      await Promise.all(orders);
    }
  }

  /** Gives the payments that are worth a look, by what they show. */
  async notable(): Promise<Map<string, string>> {
    const stories = {
      'A lost answer, then a refund': this.lostThenRefunded(),
      'Unknown, with no look-up': this.charge('89000', 'KRW', 'no_lookup', isUnknown),
      'Moved for another amount': this.charge('4999', 'EUR', 'wrong_amount', isUnknown),
      'Held for approval': this.payout('480000', atOnce),
      'Approved, then paid out': this.decided('approve', 'The invoice matches the order.'),
      'Rejected by an operator': this.decided('reject', 'This invoice was paid last week.'),
      'Waiting for the buyer': this.charge('7200', 'USD', 'action_required', isAtRail),
      'Pending at the rail': this.charge('12800', 'JPY', 'pending', isAtRail),
      'Pending, then settled': this.settledLater(),
      'Sent on the second attempt': this.charge('2500', 'USD', 'unavailable_once'),
      Declined: this.charge('31000', 'USD', 'decline'),
    };
    const told = Object.entries(stories).map(
      async ([title, story]) => [title, (await story).id] as const,
    );
    return new Map(await Promise.all(told));
  }

  charge(amount: string, currency: string, simulate?: string, until = hasEnded) {
    const customer = `customer-${randomInt(10, 30)}`;
    return this.pay({ amount, currency, customer, source: { simulate } }, until);
  }

  private payout(amount: string, until: typeof hasEnded) {
    const destination = { account: 'supplier-7' };
    return this.pay({ kind: 'payout', amount, currency: 'GBP', destination }, until);
  }

  private async pay(fields: object, until: typeof hasEnded): Promise<Payment> {
    this.count += 1;
    const reference = `order-${this.order + this.count}`;
    const { shop } = this.parties;
    const { id } = await shop.post('/payments', { connection: 'sandbox', reference, ...fields });
    return shop.until(`/payments/${id}`, until);
  }

  private async lostThenRefunded(): Promise<Payment> {
    const { shop, operator } = this.parties;
    const payment = await this.charge('123456', 'USD', 'lost_response');
    const refund = await operator.post(`/admin/payments/${payment.id}/refunds`, {
      amount: '20000',
      reason: 'One item arrived broken.',
    });
    await shop.until(`/refunds/${refund.id}`, hasEnded);
    return payment;
  }

  private async decided(action: 'approve' | 'reject', reason: string): Promise<Payment> {
    const { id } = await this.payout('125000', atOnce);
    await this.parties.operator.post(`/admin/payments/${id}/${action}`, { reason });
    return this.parties.shop.until(`/payments/${id}`, hasEnded);
  }

  private async settledLater(): Promise<Payment> {
    const { id } = await this.charge('150000', 'KRW', 'pending', isAtRail);
    await this.parties.sandbox.post(`/transfers/${id}/settle`);
    return this.parties.shop.until(`/payments/${id}`, hasEnded);
  }
}
