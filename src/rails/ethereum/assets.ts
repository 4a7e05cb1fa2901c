// How ETH and ERC-20 tokens are sent, and how to tell what a transaction delivered.

import type { Address, Hex } from 'viem';
import { decodeFunctionData, encodeFunctionData, pad, parseAbi, toEventSelector } from 'viem/utils';
import type { Money } from '../../platform/money.js';
import { RpcError } from '../chain/json-rpc.js';
import { RailError } from '../provider-call.js';
import type { Order } from '../rail.js';
import type { Call, EthereumNode, Receipt } from './ethereum-node.js';
import { ETH, type Destination, type EthereumSettings } from './ethereum-settings.js';

const TRANSFER = parseAbi(['function transfer(address to, uint256 amount)']);
const BALANCE_OF = parseAbi(['function balanceOf(address owner)']);
const TRANSFER_EVENT = toEventSelector('Transfer(address,address,uint256)');
/** `0x` and 32 bytes. */
const WORD_LENGTH = 66;

interface Payout extends Money {
  recipient: Address;
}

export function payoutOf({ amount, currency, instrument }: Order): Payout {
  return { amount, currency, recipient: (instrument as Destination).address };
}

export function isSameCall(one: Call, other: Call): boolean {
  return one.to === other.to && one.value === other.value && one.data === other.data;
}

export class Assets {
  /** Uses up a nonce and moves nothing. */
  readonly selfTransfer: Call;
  private readonly signer: Address;
  private readonly contracts: ReadonlyMap<string, Address>;

  constructor(
    { signer, tokens }: EthereumSettings,
    private readonly node: EthereumNode,
  ) {
    this.signer = lower(signer.address);
    this.contracts = new Map([...tokens].map(([code, { address }]) => [code, lower(address)]));
    this.selfTransfer = { to: this.signer, value: 0n, data: '0x' };
  }

  callFor({ amount, currency, recipient }: Payout): Call {
    if (currency === ETH) return { to: lower(recipient), value: amount, data: '0x' };
    const data = encodeFunctionData({ abi: TRANSFER, args: [lower(recipient), amount] });
    return { to: this.contractOf(currency), value: 0n, data };
  }

  /** What any transaction of the signer asks to pay. One that is no token transfer pays its ETH. */
  payoutIn({ to, value, data }: Call): Payout {
    const [currency] = [...this.contracts].find(([, contract]) => contract === to) ?? [];
    const ether = { amount: value, currency: ETH, recipient: to ?? this.signer };
    if (currency === undefined) return ether;
    try {
      const [recipient, amount] = decodeFunctionData({ abi: TRANSFER, data }).args;
      return { amount, currency, recipient };
    } catch {
      return ether;
    }
  }

  /**
   * What reached the recipient. A token's call can succeed and move less or nothing, and what it
   * returned is not in the receipt, so only its own `Transfer` events count.
   */
  delivered({ amount, currency, recipient }: Payout, { succeeded, logs }: Receipt): bigint {
    if (!succeeded) return 0n;
    if (currency === ETH) return amount;
    const contract = this.contractOf(currency);
    const topics = [TRANSFER_EVENT, pad(this.signer), pad(lower(recipient))].join();
    return logs
      .filter((log) => log.address === contract && log.topics.join() === topics)
      .reduce((sum, { data }) => sum + (word(data) ?? 0n), 0n);
  }

  /** The signer's balance. Undefined for a token whose address gives none at that block. */
  async balanceAt(currency: string, block: number): Promise<bigint | undefined> {
    if (currency === ETH) return this.node.etherAt(block);
    const data = encodeFunctionData({ abi: BALANCE_OF, args: [this.signer] });
    try {
      return word(await this.node.read(this.contractOf(currency), data, block));
    } catch (error) {
      if (isRevert(error)) return undefined;
      throw error;
    }
  }

  private contractOf(currency: string): Address {
    const contract = this.contracts.get(currency);
    if (!contract) throw new RailError(`The connection has no token ${currency}.`);
    return contract;
  }
}

/** The node ran a call and the contract failed, as against the node failing to run it. */
export function isRevert(error: unknown): boolean {
  return (
    error instanceof RpcError &&
    /revert|out of gas|invalid opcode|invalid jump|EVM error/i.test(error.said)
  );
}

function word(data: Hex): bigint | undefined {
  return data.length === WORD_LENGTH ? BigInt(data) : undefined;
}

function lower(address: Address): Address {
  return address.toLowerCase() as Address;
}
