import { randomBytes } from 'node:crypto';
import { SIMULATIONS, type Book, type SandboxTransfer } from './book.js';

/** A status and a JSON body, or no answer at all. */
export type Reply = [status: number, body: object] | 'hang up';

export interface TransferRequest {
  id: string;
  kind: string;
  amount: string;
  currency: string;
  expires_at: string;
  source?: { simulate?: unknown };
  destination?: { simulate?: unknown };
  options?: { simulate?: unknown };
}

const PAGE_SIZE = 1_000;

/** How the sandbox behaves: the provider's side of the `http` rail, with faults on request. */
export class SandboxProvider {
  private readonly turnedAway = new Set<string>();
  private clockMs = 0;

  constructor(
    private readonly book: Book,
    private readonly buyerPageOf: (providerId: string) => string,
  ) {}

  transfer(request: TransferRequest): Reply {
    const { id, kind, amount, currency } = request;
    const asked = (request.source ?? request.destination ?? request.options)?.simulate ?? undefined;
    const simulate = SIMULATIONS.find((each) => each === asked);
    const now = this.now();
    if (!this.book.find(id)) {
      if (!(now.getTime() <= Date.parse(request.expires_at))) {
        return [408, { applied: false, reason: 'The request had expired.' }];
      }
      if (simulate === 'unavailable_once' && !this.turnedAway.has(id)) {
        this.turnedAway.add(id);
        return [503, { applied: false, reason: 'The sandbox is unavailable, as was asked.' }];
      }
    }

    const provider_id = `sbx_${randomBytes(16).toString('hex')}`;
    const transfer: SandboxTransfer = {
      ...{ id, provider_id, kind, amount, currency, simulate },
      status: simulate === 'pending' || simulate === 'action_required' ? 'pending' : 'completed',
      created_at: now.toISOString(),
    };
    if (simulate === 'decline') Object.assign(transfer, declined('Declined, as was asked.'));
    if (asked !== simulate)
      Object.assign(transfer, declined(`simulate must be one of: ${SIMULATIONS.join(', ')}.`));
    if (simulate === 'wrong_amount')
      transfer.amount = String(amount === '1' ? 2n : BigInt(amount) - 1n);
    if (simulate === 'action_required') {
      transfer.next_action = { type: 'redirect', url: this.buyerPageOf(provider_id) };
    }
    this.book.record(transfer);
    return simulate === 'lost_response' || simulate === 'no_lookup' ? 'hang up' : [201, transfer];
  }

  lookUp(id: string): Reply {
    const transfer = this.book.find(id);
    if (!transfer) return [404, { found: false, as_of: this.now() }];
    return transfer.simulate === 'no_lookup'
      ? [501, { reason: 'No look-up, as was asked.' }]
      : [200, transfer];
  }

  decide(id: string, status: 'completed' | 'declined'): Reply {
    const transfer = this.book.find(id);
    if (!transfer) return [404, { reason: 'There is no such transfer.' }];
    if (transfer.status === status) return [200, transfer];
    if (transfer.status !== 'pending')
      return [409, { reason: `It is already ${transfer.status}.` }];
    const outcome = status === 'declined' ? declined('Declined while it was pending.') : { status };
    const decided = { ...transfer, ...outcome, next_action: undefined };
    this.book.record(decided);
    return [200, decided];
  }

  list(query: URLSearchParams): Reply {
    const from = Date.parse(query.get('from') ?? '');
    const to = Date.parse(query.get('to') ?? '');
    const start = Number(query.get('cursor'));
    const all = this.book.all();
    const end = start + PAGE_SIZE;
    const data = all.slice(start, end).filter(({ created_at }) => {
      const at = Date.parse(created_at);
      return !(at < from) && !(at >= to);
    });
    return [200, { data, next_cursor: end < all.length ? String(end) : null }];
  }

  balances(): Reply {
    const totals = new Map<string, bigint>();
    for (const { kind, status, amount, currency } of this.book.all()) {
      const moved = status === 'completed' ? BigInt(amount) : 0n;
      totals.set(currency, (totals.get(currency) ?? 0n) + (kind === 'charge' ? moved : -moved));
    }
    return [
      200,
      { data: [...totals].map(([currency, sum]) => ({ currency, balance: String(sum) })) },
    ];
  }

  /** It never goes backwards, or a "not found" could be taken for proof of what then happens. */
  private now(): Date {
    this.clockMs = Math.max(this.clockMs, Date.now());
    return new Date(this.clockMs);
  }
}

function declined(reason: string) {
  return { status: 'declined', reason } as const;
}
