import { formatEther, keccak256 } from 'viem/utils';
import { blocked } from '../chain/blocked.js';
import type { ConnectionFault, Refused } from '../observation.js';
import { noAnswer } from '../provider-call.js';
import {
  FOR_EVER,
  type AttemptPlan,
  type Prepared,
  type Purpose,
  type Transfer,
  type Unsigned,
} from '../rail.js';
import { isRevert, payoutOf, type Assets } from './assets.js';
import type { ChainView, ChainWatcher } from './chain-view.js';
import { CALL_TIMEOUT_MS, type EthereumNode } from './ethereum-node.js';
import { ETH, type EthereumSettings } from './ethereum-settings.js';
import { gasLimit, marketPrice, priceCap, replacementPrice } from './fees.js';
import { costOf, latestSigned, repricing, type Draft, type Signed } from './signed.js';

const WOULD_REVERT: Refused = {
  kind: 'refused',
  retryable: false,
  failure: {
    code: 'reverted',
    detail: 'The recipient or the token refuses this transfer, so it was not sent.',
  },
};

/** Makes an operation's transactions. The first takes a nonce, and every later one has the same. */
export class Preparer {
  constructor(
    private readonly settings: EthereumSettings,
    private readonly node: EthereumNode,
    private readonly assets: Assets,
    private readonly chain: ChainWatcher,
  ) {}

  async prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Unsigned | Refused> {
    const last = latestSigned(transfer);
    if (purpose === 'presumed') return presumed(last);
    if (!last && (transfer.attempts.length > 0 || purpose === 'abandon')) {
      throw new Error('An operation whose nonce is not known must not be given another.');
    }
    try {
      const view = await this.chain.view();
      if (!last) return await this.first(transfer, view);
      return purpose === last.attempt.purpose
        ? await this.again(last, view)
        : await this.callOff(last, view);
    } catch (error) {
      return blocked({ detail: `The node cannot be used. ${noAnswer(error).reason}` });
    }
  }

  /** Whatever can stop a payout is checked before it has a nonce with which to block the others. */
  private async first(transfer: Transfer, view: ChainView): Promise<Unsigned | Refused> {
    const { amount, currency } = transfer;
    // Read before the signer's lock. Our own nonces are stored before they are sent, so this can
    // be past the stored one only if something else has used the key.
    const [nonceOnChain, ether, balance] = await Promise.all([
      this.node.nonceAt('pending'),
      view.balance(ETH),
      view.balance(currency),
    ]);
    if (balance === undefined) {
      return blocked({ detail: `The address set for ${currency} is not a token on this chain.` });
    }
    if (balance < amount) return this.lacks(currency);

    const call = this.assets.callFor(payoutOf(transfer));
    const estimate = await this.node.estimateGas(call).catch((error: unknown) => {
      if (!isRevert(error)) throw error;
    });
    if (estimate === undefined) return WOULD_REVERT;
    const gas = gasLimit(estimate);
    const price = marketPrice(view.market, priceCap(this.settings.maxFee, gas));
    if (price.maxFeePerGas < view.market.baseFee) {
      const stuck = overMaxFee(this.settings.maxFee);
      const failure = { code: 'provider_limit', detail: stuck } as const;
      return { kind: 'refused', retryable: true, failure, stuck };
    }

    const sign = async (next: number, reserved: ReadonlyMap<string, bigint>) => {
      if (next > 0 && nonceOnChain > Math.max(next, this.settings.resumeNonce)) {
        return blocked(usedElsewhere(nonceOnChain));
      }
      const draft = { ...call, ...price, gas, nonce: Math.max(next, nonceOnChain) };
      for (const [code, needed] of this.reservesOf(draft)) {
        const held = code === ETH ? (ether ?? 0n) : balance;
        if (held - (reserved.get(code) ?? 0n) < needed) return this.lacks(code);
      }
      return this.sign(draft, view);
    };
    return { kind: 'unsigned', unspentFrom: view.nonces.mined, sign };
  }

  /** The last transaction at a higher price if it needs and may have one, and else its very bytes. */
  private again(last: Signed, view: ChainView): Promise<Prepared> | Prepared {
    const price = repricing(last, view, this.settings.maxFee);
    if (typeof price === 'object') return this.sign({ ...last, ...price }, view);
    const { plan, transactionHash, signedBytes } = last.attempt;
    return {
      kind: 'prepared',
      plan: { ...plan, ...planFor(last.nonce) },
      transactionHash: transactionHash ?? undefined,
      signedBytes: signedBytes ?? undefined,
    };
  }

  /** Signed bytes never expire. The only way to stop them is to use their nonce for nothing. */
  private async callOff(last: Signed, view: ChainView): Promise<Prepared> {
    const { selfTransfer } = this.assets;
    const gas = gasLimit(await this.node.estimateGas(selfTransfer));
    const price = replacementPrice(last, view.market, priceCap(this.settings.maxFee, gas));
    return this.sign({ ...selfTransfer, ...price, gas, nonce: last.nonce }, view);
  }

  private async sign(draft: Draft, { head }: ChainView): Promise<Prepared> {
    const { to, value, data, nonce, gas, maxFeePerGas, maxPriorityFeePerGas } = draft;
    const signedBytes = await this.settings.signer.signTransaction({
      type: 'eip1559',
      chainId: this.settings.chainId,
      to,
      value,
      data,
      nonce,
      gas,
      maxFeePerGas,
      maxPriorityFeePerGas,
    });
    const reserves = Object.fromEntries(
      [...this.reservesOf(draft)].map(([code, amount]) => [code, amount.toString()]),
    );
    const notes = {
      signed_at_block: head.number,
      gas_limit: gas.toString(),
      max_fee_per_gas: maxFeePerGas.toString(),
      max_priority_fee_per_gas: maxPriorityFeePerGas.toString(),
    };
    const plan = { ...planFor(nonce), reserves, notes };
    return { kind: 'prepared', plan, signedBytes, transactionHash: keccak256(signedBytes) };
  }

  private reservesOf(draft: Draft): Map<string, bigint> {
    const { currency, amount } = this.assets.payoutIn(draft);
    return new Map([[currency, amount]]).set(ETH, costOf(draft));
  }

  private lacks(currency: string): Refused {
    const { address } = this.settings.signer;
    const detail = `The wallet ${address} has too little ${currency} for a payout, counting fees and what is in flight.`;
    return blocked({ detail }, 'insufficient_funds');
  }
}

/** A nonce never stops protecting against a repeat. */
function planFor(sequence: number): AttemptPlan {
  return { answerBy: Date.now() + CALL_TIMEOUT_MS, repeatableUntil: FOR_EVER, sequence };
}

/**
 * Whatever was forgotten of an operation with a known nonce had that nonce too, so it can go on. One
 * with none can never be sent, and its look-up says when an operator may attest it.
 */
function presumed(last: Signed | undefined): Prepared {
  const now = Date.now();
  return { kind: 'prepared', plan: last ? planFor(last.nonce) : { answerBy: now, quietAt: now } };
}

export function overMaxFee(maxFee: bigint): string {
  return `The network wants more than max_fee (${formatEther(maxFee)} ETH) allows. Raise it, wait, or cancel the payout.`;
}

export function usedElsewhere(nonceOnChain: number): ConnectionFault {
  return {
    pause: true,
    detail:
      `The signer has made transactions that payonce has no record of, and its next nonce is ${nonceOnChain}. ` +
      `Once they are accounted for, set resume_nonce to ${nonceOnChain} and resume.`,
  };
}
