import type { Observation, Pending, Unknowable } from '../observation.js';
import { RailError } from '../provider-call.js';
import type { Purpose, Transfer } from '../rail.js';
import { isSameCall, payoutOf, type Assets } from './assets.js';
import type { ChainView, ChainWatcher } from './chain-view.js';
import type { EthereumNode, Receipt } from './ethereum-node.js';
import { ETH, type EthereumSettings } from './ethereum-settings.js';
import type { History } from './history.js';
import { overMaxFee, usedElsewhere } from './preparer.js';
import { costOf, hashesOf, latestSigned, repricing, type Signed } from './signed.js';

/** Until a block is final, anything that the node shows can vanish. */
export function pending(nonce: number | undefined, hash: string | null): Pending {
  return { kind: 'pending', tentative: true, providerId: hash ?? undefined, details: { nonce } };
}

/** Finds out what has become of an operation's nonce. Only a final block ever ends an operation. */
export class Tracker {
  constructor(
    private readonly settings: EthereumSettings,
    private readonly node: EthereumNode,
    private readonly assets: Assets,
    private readonly chain: ChainWatcher,
    private readonly history: History,
  ) {}

  async lookUp(transfer: Transfer): Promise<Observation> {
    const last = latestSigned(transfer);
    if (!last) return this.forgotten();

    const view = await this.chain.view();
    const isMined = last.nonce < view.nonces.mined;
    // Another process may have confirmed it from a newer view than this one.
    if (isMined || transfer.confirmed) {
      for (const [hash, purpose] of hashesOf(transfer)) {
        const receipt = await view.receipt(hash);
        if (receipt) return this.included(transfer, last.nonce, purpose, receipt, view);
      }
    }
    if (last.nonce < view.nonces.finalized) return this.usedByAnother(transfer, last, view);
    return isMined ? pending(last.nonce, null) : this.unmined(transfer, last, view);
  }

  private included(
    transfer: Transfer,
    nonce: number,
    purpose: Purpose,
    receipt: Receipt,
    { finalized }: ChainView,
  ): Observation {
    const { amount, currency } = transfer;
    const delivered =
      purpose === 'execute' ? this.assets.delivered(payoutOf(transfer), receipt) : 0n;
    const money = { amount: delivered, currency };
    const details = { nonce, block_number: receipt.blockNumber, block_hash: receipt.blockHash };
    const shown = { providerId: receipt.hash, details, evidence: details };
    if (receipt.blockNumber > finalized.number) {
      return delivered === amount
        ? { kind: 'confirmed', ...shown, money }
        : { kind: 'pending', ...shown, tentative: true };
    }

    const final = {
      ...shown,
      fee: { amount: receipt.fee, currency: ETH },
      evidence: { ...details, finalized_block: finalized.number },
    };
    if (purpose === 'abandon') return { kind: 'abandoned', ...final };
    if (receipt.succeeded) return { kind: 'completed', ...final, money };
    const detail = 'The transaction reverted. Its fee was paid, and nothing else moved.';
    return { kind: 'declined', ...final, failure: { code: 'reverted', detail } };
  }

  /** It is watched while the node has it at a good price, and otherwise wants sending again. */
  private async unmined(transfer: Transfer, last: Signed, view: ChainView): Promise<Observation> {
    const { transactionHash } = last.attempt;
    const waiting = pending(last.nonce, transactionHash);
    const price = repricing(last, view, this.settings.maxFee);
    const funded = async (draft: Signed) => ((await view.balance(ETH)) ?? 0n) >= costOf(draft);
    const unfunded = { ...waiting, stuck: 'The wallet has too little ETH for its transaction.' };

    if (typeof price === 'object') {
      if (await funded({ ...last, ...price })) {
        return { kind: 'repeatable', evidence: { why: 'Its price is too low.' } };
      }
    }
    const held =
      price === 'capped' ? { ...waiting, stuck: overMaxFee(this.settings.maxFee) } : unfunded;
    if (last.maxFeePerGas < view.market.baseFee) return held;

    // The count shows that the pool has the nonce, but not which of several transactions has it.
    const isPooled =
      (last.nonce < view.nonces.pooled && hashesOf(transfer).size === 1) ||
      (transactionHash !== null && (await this.node.knows(transactionHash)));
    if (isPooled) return price === undefined ? waiting : held;
    return (await funded(last))
      ? { kind: 'repeatable', evidence: { why: 'The node does not have it.' } }
      : unfunded;
  }

  /**
   * The nonce is in a final block, and no hash of ours has a receipt. That alone proves nothing, as
   * a node can lack a receipt, so the transaction that used the nonce is found and read.
   */
  private async usedByAnother(
    transfer: Transfer,
    { nonce }: Signed,
    view: ChainView,
  ): Promise<Observation> {
    const other = await this.history.transactionAt(nonce, view.finalized.number);
    const isPayout = isSameCall(other, this.assets.callFor(payoutOf(transfer)));
    if (!isPayout && !isSameCall(other, this.assets.selfTransfer)) {
      const detail = 'Another transaction of the signer used its nonce, so it can never be mined.';
      return {
        kind: 'declined',
        failure: { code: 'rejected_by_provider', detail },
        evidence: { nonce, used_by: other.hash },
        fault: usedElsewhere(view.nonces.pooled),
      };
    }

    // It does what one of ours would: a replacement forgotten in a restore, or one made by hand.
    const receipt = await view.receipt(other.hash);
    if (!receipt) throw new RailError('The node has the transaction, but no receipt for it.');
    const outcome = this.included(transfer, nonce, isPayout ? 'execute' : 'abandon', receipt, view);
    const isOurs =
      hashesOf(transfer).has(other.hash) ||
      transfer.attempts.some(({ purpose }) => purpose === 'presumed');
    return isOurs ? outcome : { ...outcome, fault: usedElsewhere(view.nonces.pooled) };
  }

  /**
   * The backup is from before the operation had a nonce. A transaction carries no id of ours, and
   * one that no node shows can still be mined, so nothing proves either outcome.
   */
  private async forgotten(): Promise<Unknowable> {
    const view = await this.chain.view().catch(() => undefined);
    const isQuiet = view && (await this.isQuiet(view));
    return {
      kind: 'unknowable',
      reason: 'It may have been signed and sent after the backup was made.',
      unsettled: isQuiet
        ? undefined
        : "The node must first show all of the signer's transactions as final.",
    };
  }

  private isQuiet({ nonces }: ChainView): Promise<boolean> {
    return this.node.nonceAt('pending').then(
      (pooled) => pooled === nonces.finalized,
      () => false,
    );
  }
}
