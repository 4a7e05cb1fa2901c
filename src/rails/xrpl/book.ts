import { RailError } from '../provider-call.js';
import type { Period, RailRecord } from '../rail.js';
import type { History } from './history.js';
import { gapsIn, type Range } from './ledger-ranges.js';
import type { LedgerServer, Network } from './ledger-server.js';
import { SUCCESS, XRP, type Validated } from './transactions.js';

interface Cursor extends Range {
  marker?: unknown;
}

/** What the signer sent in a period, for reconciliation. What it received is funding, not a transfer. */
export class Book {
  constructor(
    private readonly server: LedgerServer,
    private readonly history: History,
    private readonly address: string,
  ) {}

  async page(period: Period, cursor: string | null, network: Network) {
    const { marker, ...range } =
      cursor === null ? await this.start(period, network) : (JSON.parse(cursor) as Cursor);
    if (range.last < range.first) return { records: [], next: null };
    const [gap] = gapsIn(range, network.held);
    if (gap) throw new RailError(`The server lacks ledgers ${gap.first} to ${gap.last}.`);

    const page = await this.server.sentBy(this.address, range, marker);
    return {
      records: page.transactions.flatMap(recordsOf),
      next: page.marker === undefined ? null : JSON.stringify({ ...range, marker: page.marker }),
    };
  }

  private async start({ from, to }: Period, network: Network): Promise<Cursor> {
    const first = await this.history.startOf(from.getTime(), network);
    if (first === undefined) {
      throw new RailError(`The server's history does not reach back to ${from.toISOString()}.`);
    }
    return { first, last: await this.history.endOf(to.getTime(), network) };
  }
}

/** Whatever else the signer does, such as an escrow or a trade, shows only in its balance. */
function recordsOf(transaction: Validated): RailRecord[] {
  const { hash, operationId, result, stated, delivered, fee, at } = transaction;
  if (stated === undefined) return [];
  const succeeded = result === SUCCESS;
  const amount = succeeded ? delivered : stated;
  if (amount === undefined) throw new RailError(`The ledger does not say what ${hash} delivered.`);
  return [
    {
      kind: 'payout',
      status: succeeded ? 'completed' : 'declined',
      providerId: hash,
      operationId,
      amount,
      currency: XRP,
      fee: { amount: fee, currency: XRP },
      at,
    },
  ];
}
