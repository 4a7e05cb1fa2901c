/** A whole number of the currency's smallest unit, in digits. `BigInt(amount)` reads it exactly. */
export type Amount = string;
/** A number must be a safe integer. */
export type AmountInput = string | bigint | number;

/** RFC 3339, in UTC. */
export type Time = string;
export type TimeInput = string | Date;

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

export interface PageQuery {
  /** The size of a page, at most 100. Iteration goes on past it. */
  limit?: number;
  cursor?: string;
}
