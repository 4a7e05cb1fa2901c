import { LRUCache } from 'lru-cache';
import { AccessDenied } from '../chain/json-rpc.js';
import { SharedLook } from '../chain/shared-look.js';
import type { ConnectionFault } from '../observation.js';
import { RailError } from '../provider-call.js';
import type { Assets } from './assets.js';
import type { Block, EthereumNode, Receipt } from './ethereum-node.js';
import type { EthereumSettings } from './ethereum-settings.js';
import type { Market } from './fees.js';

/** More than a signer can get into the blocks that await finality. */
const MAX_RECEIPTS = 50_000;

class WrongNetwork extends RailError {}

/** The fault in an error that only a change of settings can end. */
export function faultIn(error: unknown): ConnectionFault | undefined {
  return error instanceof WrongNetwork || error instanceof AccessDenied
    ? { detail: error.message }
    : undefined;
}

/** The chain and the signer at one moment. Whatever is asked of it, the node is asked once. */
export interface ChainView {
  head: Block;
  finalized: Block;
  market: Market;
  /** The signer's nonces below each are in a final block, in any block, or at least in the pool. */
  nonces: { finalized: number; mined: number; pooled: number };
  /** The signer's balance at the head. */
  balance(currency: string): Promise<bigint | undefined>;
  /** A transaction's receipt, if it is in a block of the canonical chain. */
  receipt(hash: string): Promise<Receipt | undefined>;
}

/**
 * Looks at the chain once each `poll_ms`. Receipts are kept until the chain reorganises, so a payout
 * that only awaits finality costs no call of its own.
 */
export class ChainWatcher {
  private readonly shared: SharedLook<ChainView>;
  private branch?: { head: Block; receipts: LRUCache<string, Receipt> };

  constructor(
    private readonly settings: EthereumSettings,
    private readonly node: EthereumNode,
    private readonly assets: Assets,
  ) {
    this.shared = new SharedLook(settings.pollMs, () => this.look());
  }

  view(): Promise<ChainView> {
    return this.shared.view();
  }

  private async look(): Promise<ChainView> {
    const { node } = this;
    const [chainId, finalized, tip] = await Promise.all([
      node.chainId(),
      node.block('finalized'),
      node.suggestedTip(),
    ]);
    if (chainId !== this.settings.chainId) {
      throw new WrongNetwork(
        `The node at rpc_url is on chain ${chainId}, but chain_id is ${this.settings.chainId}.`,
      );
    }
    const head = await node.block('latest');
    const [final, mined, pending, receipts] = await Promise.all([
      node.nonceAt(finalized.number),
      node.nonceAt(head.number),
      node.nonceAt('pending'),
      this.receiptsUpTo(head),
    ]);
    const blockAt = once((number: number) => node.findBlock(number));

    return {
      head,
      finalized,
      market: { baseFee: head.baseFee, tip },
      nonces: { finalized: final, mined, pooled: Math.max(mined, pending) },
      balance: once((currency: string) => this.assets.balanceAt(currency, head.number)),
      receipt: async (hash) => {
        const kept = receipts.get(hash);
        if (kept && kept.blockNumber > finalized.number) return kept;

        // A final receipt is the last word, so even a kept one is held against the chain again.
        const receipt = kept ?? (await node.receipt(hash));
        if (!receipt) return undefined;
        if ((await blockAt(receipt.blockNumber))?.hash !== receipt.blockHash) {
          receipts.delete(hash);
          throw new RailError("The node's receipt is from a block that is not on its chain.");
        }
        // A block past this head could be replaced without the next look noticing.
        if (receipt.blockNumber <= head.number) receipts.set(hash, receipt);
        return receipt;
      },
    };
  }

  /** The receipts kept so far, or none if the head that they were kept under has been replaced. */
  private async receiptsUpTo(head: Block): Promise<LRUCache<string, Receipt>> {
    const last = this.branch;
    const stands =
      last &&
      (last.head.hash === head.hash ||
        last.head.hash === (await this.node.findBlock(last.head.number))?.hash);
    const receipts = stands ? last.receipts : new LRUCache<string, Receipt>({ max: MAX_RECEIPTS });
    this.branch = { head, receipts };
    return receipts;
  }
}

function once<Key, Value>(ask: (key: Key) => Promise<Value>): (key: Key) => Promise<Value> {
  const answers = new Map<Key, Promise<Value>>();
  return (key) => {
    const answer = answers.get(key) ?? ask(key);
    answers.set(key, answer);
    return answer;
  };
}
