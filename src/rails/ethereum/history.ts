import { RpcError } from '../chain/json-rpc.js';
import { RailError } from '../provider-call.js';
import type { Period, RailRecord } from '../rail.js';
import { isSameCall, type Assets } from './assets.js';
import type { ChainView } from './chain-view.js';
import type { Block, EthereumNode, Transaction } from './ethereum-node.js';
import { ETH } from './ethereum-settings.js';

/** Whole blocks are large, so a page reads few of them. */
const BLOCKS_A_PAGE = 20;

/**
 * The signer's past transactions. A plain transfer leaves no log to search for, but every
 * transaction raises the signer's nonce, so halving a range of blocks finds those that hold one.
 */
export class History {
  constructor(
    private readonly node: EthereumNode,
    private readonly assets: Assets,
  ) {}

  /** The transaction that used a nonce, at or before a block. */
  async transactionAt(nonce: number, upTo: number): Promise<Transaction> {
    const isUsedBy = async (block: number) => (await this.node.nonceAt(block)) > nonce;
    // It is nearly always recent, and most nodes keep only recent state, so look near the end first.
    let span = 1;
    while (span <= upTo && (await isUsedBy(upTo - span))) span *= 2;
    const block = await firstWhere(Math.max(0, upTo - span + 1), upTo, isUsedBy);
    const { transactions } = await this.node.signedIn(block);
    const transaction = transactions.find((each) => each.nonce === nonce);
    if (!transaction) throw new RailError(`The node does not show what used nonce ${nonce}.`);
    return transaction;
  }

  /** The cursor is the range of blocks that is left. */
  async page(period: Period, cursor: string | null, view: ChainView) {
    const [first = 0, end = 0] =
      cursor?.split('-').map(Number) ??
      (await Promise.all([period.from, period.to].map((time) => this.firstFrom(time, view.head))));

    const records: RailRecord[] = [];
    let from = first;
    for (let read = 0; read < BLOCKS_A_PAGE && from < end; read++) {
      const number = await this.nextWorthReading(from, end);
      if (number < end) records.push(...(await this.recordsIn(number, view)));
      from = number + 1;
    }
    return { records, next: from < end ? `${from}-${end}` : null };
  }

  private firstFrom(time: Date, head: Block): Promise<number> {
    return firstWhere(
      0,
      head.number + 1,
      async (block) => (await this.node.block(block)).at >= time,
    );
  }

  /** The first block that may hold a transaction of the signer, or `end`. */
  private async nextWorthReading(from: number, end: number): Promise<number> {
    try {
      const before = await this.node.nonceAt(Math.max(0, from - 1));
      return await firstWhere(
        from,
        end,
        async (block) => (await this.node.nonceAt(block)) > before,
      );
    } catch (error) {
      // A node that has pruned this state still has the blocks, and then each must be read.
      if (error instanceof RpcError) return from;
      throw error;
    }
  }

  private async recordsIn(number: number, view: ChainView): Promise<RailRecord[]> {
    const { at, transactions } = await this.node.signedIn(number);
    const records: RailRecord[] = [];
    for (const transaction of transactions) {
      if (isSameCall(transaction, this.assets.selfTransfer)) continue;
      const receipt = await view.receipt(transaction.hash);
      if (!receipt) throw new RailError(`The node has no receipt for ${transaction.hash}.`);
      const payout = this.assets.payoutIn(transaction);
      const delivered = this.assets.delivered(payout, receipt);
      const failed = !receipt.succeeded || (delivered === 0n && payout.amount > 0n);
      const finalStatus = failed ? 'declined' : 'completed';
      const openStatus = failed ? 'pending' : 'confirmed';
      records.push({
        kind: 'payout',
        status: number <= view.finalized.number ? finalStatus : openStatus,
        providerId: transaction.hash,
        amount: failed ? payout.amount : delivered,
        currency: payout.currency,
        fee: { amount: receipt.fee, currency: ETH },
        at,
      });
    }
    return records;
  }
}

/** The first block from `low` at which something holds that then holds for good, or else `high`. */
async function firstWhere(
  low: number,
  high: number,
  holds: (block: number) => Promise<boolean>,
): Promise<number> {
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
