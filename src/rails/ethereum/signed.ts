// An operation's signed transactions, read back from the bytes that were stored.

import type { Hex } from 'viem';
import { parseTransaction } from 'viem/utils';
import type { Attempt, Purpose, Transfer } from '../rail.js';
import type { ChainView } from './chain-view.js';
import type { Call } from './ethereum-node.js';
import { priceCap, replacementPrice, type Price } from './fees.js';

/** How many blocks may pass over a transaction before it is offered at a higher price. */
const PATIENCE_BLOCKS = 3;

export interface Draft extends Call, Price {
  nonce: number;
  gas: bigint;
}

export interface Signed extends Draft {
  attempt: Attempt;
  /** The head of the chain when it was signed. */
  block: number;
}

export function latestSigned({ attempts }: Transfer): Signed | undefined {
  const attempt = attempts.findLast(({ signedBytes }) => signedBytes !== null);
  if (!attempt) return undefined;
  // The parser leaves out whatever is zero.
  const {
    to = null,
    value = 0n,
    data = '0x',
    nonce = 0,
    gas = 0n,
    maxFeePerGas = 0n,
    maxPriorityFeePerGas = 0n,
  } = parseTransaction(attempt.signedBytes as Hex);
  const block = Number(attempt.plan.notes?.signed_at_block);
  return { to, value, data, nonce, gas, maxFeePerGas, maxPriorityFeePerGas, attempt, block };
}

/** Every hash that the operation has had, newest first. Any of them can be the one that is mined. */
export function hashesOf({ attempts }: Transfer): Map<string, Purpose> {
  return new Map(
    attempts
      .toReversed()
      .flatMap(({ transactionHash, purpose }) =>
        transactionHash === null ? [] : [[transactionHash, purpose] as const],
      ),
  );
}

/** The most ETH that a transaction can take from its signer. */
export function costOf({ value, gas, maxFeePerGas }: Draft): bigint {
  return value + gas * maxFeePerGas;
}

/**
 * A higher price for a transaction that its price holds back, or `capped` if `maxFee` allows none.
 * One that waits behind an earlier nonce is left alone, since no price would help it.
 */
export function repricing(
  signed: Signed,
  { head, market, nonces }: ChainView,
  maxFee: bigint,
): Price | 'capped' | undefined {
  const passedOver = signed.nonce === nonces.mined && head.number - signed.block >= PATIENCE_BLOCKS;
  if (!passedOver && signed.maxFeePerGas >= market.baseFee) return undefined;
  const cap = priceCap(maxFee, signed.gas);
  const price = replacementPrice(signed, market, cap);
  return price.maxFeePerGas <= cap ? price : 'capped';
}
