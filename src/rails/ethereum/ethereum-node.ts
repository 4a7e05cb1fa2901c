import type { Address, Hex } from 'viem';
import { numberToHex } from 'viem/utils';
import { isObject } from '../../platform/http/json-body.js';
import { JsonRpc } from '../chain/json-rpc.js';
import { RailError } from '../provider-call.js';

export const CALL_TIMEOUT_MS = 15_000;

/** What a transaction asks for. All hex that comes from the node is in lower case. */
export interface Call {
  /** Null where a contract is made. */
  to: Address | null;
  value: bigint;
  data: Hex;
}

export interface Transaction extends Call {
  hash: Hex;
  nonce: number;
}

export interface Block {
  number: number;
  hash: Hex;
  at: Date;
  baseFee: bigint;
}

export interface Receipt {
  hash: Hex;
  blockNumber: number;
  blockHash: Hex;
  succeeded: boolean;
  /** In wei. */
  fee: bigint;
  logs: { address: Address; topics: Hex[]; data: Hex }[];
}

type BlockName = number | 'latest' | 'finalized' | 'pending';

/** The calls that the rail makes. An answer of another shape throws, and is never taken for "no". */
export class EthereumNode {
  private readonly rpc: JsonRpc;

  constructor(
    url: string,
    private readonly signer: Address,
  ) {
    this.rpc = new JsonRpc(url, CALL_TIMEOUT_MS);
  }

  async chainId(): Promise<number> {
    return count(await this.rpc.call('eth_chainId'));
  }

  async suggestedTip(): Promise<bigint> {
    return quantity(await this.rpc.call('eth_maxPriorityFeePerGas'));
  }

  /** How many transactions the signer has made by a block, which is also its next nonce. */
  async nonceAt(block: BlockName): Promise<number> {
    return count(await this.rpc.call('eth_getTransactionCount', [this.signer, tag(block)]));
  }

  async etherAt(block: number): Promise<bigint> {
    return quantity(await this.rpc.call('eth_getBalance', [this.signer, tag(block)]));
  }

  async read(to: Address, data: Hex, block: number): Promise<Hex> {
    return hex(await this.rpc.call('eth_call', [{ to, data }, tag(block)]));
  }

  async estimateGas({ to, value, data }: Call): Promise<bigint> {
    const request = { from: this.signer, to, value: numberToHex(value), data };
    return quantity(await this.rpc.call('eth_estimateGas', [request, 'latest']));
  }

  async broadcast(signedBytes: string): Promise<void> {
    hex(await this.rpc.call('eth_sendRawTransaction', [signedBytes]));
  }

  /** Whether the node has a transaction, in its pool or in a block. */
  async knows(hash: string): Promise<boolean> {
    return (await this.rpc.call('eth_getTransactionByHash', [hash])) !== null;
  }

  /** A block of the canonical chain. Undefined past its head. */
  async findBlock(name: BlockName): Promise<Block | undefined> {
    const answer = await this.rpc.call('eth_getBlockByNumber', [tag(name), false]);
    return answer === null ? undefined : readBlock(answer);
  }

  async block(name: BlockName): Promise<Block> {
    const block = await this.findBlock(name);
    if (!block) throw new RailError(`The node has no block "${name}".`);
    return block;
  }

  /** A block, with the signer's transactions in it. */
  async signedIn(number: number): Promise<Block & { transactions: Transaction[] }> {
    const answer = fields(await this.rpc.call('eth_getBlockByNumber', [tag(number), true]));
    const transactions = list(answer.transactions)
      .map(fields)
      .filter(({ from }) => hex(from) === this.signer.toLowerCase())
      .map(({ hash, nonce, to, value, input }) => ({
        hash: hex(hash),
        nonce: count(nonce),
        to: to ? hex(to) : null,
        value: quantity(value),
        data: hex(input),
      }));
    return { ...readBlock(answer), transactions };
  }

  async receipt(hash: string): Promise<Receipt | undefined> {
    const answer = await this.rpc.call('eth_getTransactionReceipt', [hash]);
    if (answer === null) return undefined;
    const receipt = fields(answer);
    if (hex(receipt.transactionHash) !== hash) throw unreadable();
    return {
      hash,
      blockNumber: count(receipt.blockNumber),
      blockHash: hex(receipt.blockHash),
      succeeded: quantity(receipt.status) === 1n,
      fee: quantity(receipt.gasUsed) * quantity(receipt.effectiveGasPrice),
      logs: list(receipt.logs)
        .map(fields)
        .map(({ address, topics, data }) => ({
          address: hex(address),
          topics: list(topics).map(hex),
          data: hex(data),
        })),
    };
  }
}

function tag(block: BlockName): string {
  return typeof block === 'number' ? numberToHex(block) : block;
}

function readBlock(answer: unknown): Block {
  const { number, hash, timestamp, baseFeePerGas } = fields(answer);
  return {
    number: count(number),
    hash: hex(hash),
    at: new Date(count(timestamp) * 1000),
    // Blocks from before EIP-1559 have none, and a search by time passes through them.
    baseFee: quantity(baseFeePerGas ?? '0x0'),
  };
}

function fields(value: unknown): Record<string, unknown> {
  if (!isObject(value)) throw unreadable();
  return value;
}

function list(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw unreadable();
  return value;
}

function hex(value: unknown): Hex {
  if (typeof value !== 'string' || !/^0x[0-9a-fA-F]*$/.test(value)) throw unreadable();
  return value.toLowerCase() as Hex;
}

function quantity(value: unknown): bigint {
  const digits = hex(value);
  if (digits === '0x' || digits.length > 66) throw unreadable();
  return BigInt(digits);
}

function count(value: unknown): number {
  const number = Number(quantity(value));
  if (!Number.isSafeInteger(number)) throw unreadable();
  return number;
}

function unreadable(): RailError {
  return new RailError('The node gave an answer that cannot be read.');
}
