// What to offer the network. Prices are in wei for each unit of gas.

export interface Market {
  baseFee: bigint;
  /** What the node suggests for the block's maker. */
  tip: bigint;
}

export interface Price {
  maxFeePerGas: bigint;
  maxPriorityFeePerGas: bigint;
}

export const PLAIN_TRANSFER_GAS = 21_000n;
/** A token transfer costs about this much more if the recipient's balance is zero when it runs. */
const EMPTY_BALANCE_GAS = 20_000n;

/** A contract can need more gas when it runs than it did when it was estimated. */
export function gasLimit(estimate: bigint): bigint {
  return estimate === PLAIN_TRANSFER_GAS ? estimate : estimate + estimate / 5n + EMPTY_BALANCE_GAS;
}

/** The highest price for a payout. It leaves room under `maxFee` for the step that calls it off. */
export function priceCap(maxFee: bigint, gas: bigint): bigint {
  return max(0n, ((maxFee / gas - 1n) * 8n) / 9n);
}

/** Twice the base fee outlasts five full blocks. What the block does not need is not paid. */
export function marketPrice({ baseFee, tip }: Market, cap: bigint): Price {
  const maxFeePerGas = min(2n * baseFee + tip, cap);
  return { maxFeePerGas, maxPriorityFeePerGas: min(tip, maxFeePerGas) };
}

/** A price at which a node takes a replacement. It is over `cap` only if the least such price is. */
export function replacementPrice(last: Price, market: Market, cap: bigint): Price {
  const wanted = marketPrice(market, cap);
  return {
    maxFeePerGas: max(step(last.maxFeePerGas), wanted.maxFeePerGas),
    maxPriorityFeePerGas: max(step(last.maxPriorityFeePerGas), wanted.maxPriorityFeePerGas),
  };
}

/** go-ethereum wants both parts raised by a tenth. An eighth keeps clear of its rounding. */
function step(price: bigint): bigint {
  return price + price / 8n + 1n;
}

function min(one: bigint, other: bigint): bigint {
  return one < other ? one : other;
}

function max(one: bigint, other: bigint): bigint {
  return one > other ? one : other;
}
