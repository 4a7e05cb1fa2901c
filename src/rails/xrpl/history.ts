import { LRUCache } from 'lru-cache';
import { gapsIn, merged, type Range } from './ledger-ranges.js';
import type { LedgerServer, Network } from './ledger-server.js';
import { SUCCESS, type Validated } from './transactions.js';

/** What was read is dropped this often, so that memory follows the payouts in flight. */
const KEEP_MS = 600_000;

/** What is known of the signer's transactions in some ledgers. */
interface Findings {
  /** The first ledgers among them that could not be searched. */
  gap?: Range;
  madeFor(operationId: string): Validated | undefined;
  thatUsed(sequence: number): Validated | undefined;
}

class Reading {
  readonly until = performance.now() + KEEP_MS;
  readonly byOperation = new Map<string, Validated>();
  readonly bySequence = new Map<number, Validated>();
  ledgers: Range[] = [];

  add(transaction: Validated): void {
    const { operationId, sequence, tickets, type, result } = transaction;
    for (let used = sequence; used <= sequence + tickets; used += 1) {
      this.bySequence.set(used, transaction);
    }
    // Should two transactions ever bear one mark, the one that moved money must not be hidden.
    const paid = type === 'Payment' && result === SUCCESS;
    if (operationId && (paid || !this.byOperation.has(operationId))) {
      this.byOperation.set(operationId, transaction);
    }
  }
}

/** The signer's validated transactions. They never change, so a ledger is read once for all payouts. */
export class History {
  private reading = new Reading();
  private turn: Promise<unknown> = Promise.resolve();
  private readonly closeTimes: LRUCache<number, number>;

  constructor(
    private readonly server: LedgerServer,
    private readonly address: string,
  ) {
    this.closeTimes = new LRUCache({
      max: 10_000,
      ignoreFetchAbort: true,
      fetchMethod: (index) => server.closeTimeMs(index),
    });
  }

  async search(wanted: Range, { held }: Network): Promise<Findings> {
    // Callers take turns, and those that waited on a read that failed share its failure.
    const mine = this.turn.then(() => this.read(wanted, held));
    this.turn = mine;
    const { ledgers, byOperation, bySequence } = await mine.finally(() => {
      if (this.turn === mine) this.turn = Promise.resolve();
    });
    return {
      gap: gapsIn(wanted, ledgers)[0],
      madeFor: (operationId) => byOperation.get(operationId),
      thatUsed: (sequence) => bySequence.get(sequence),
    };
  }

  /**
   * A ledger before which the signer sent nothing at or after `time`. Undefined when the server's
   * history does not reach back far enough to tell.
   */
  async startOf(time: number, network: Network): Promise<number | undefined> {
    const { before, after } = await this.around(time, network);
    if (before !== undefined) return before + 1;
    if (after === undefined) return undefined;
    const earliest = await this.server.account(this.address, after);
    // Sequences start at 1 or above, so this account had sent nothing yet.
    return !earliest || earliest.sequence === 1 ? after : undefined;
  }

  /** A ledger after which none closed before `time`, as far as ledgers have closed. */
  async endOf(time: number, network: Network): Promise<number> {
    const { after } = await this.around(time, network);
    return after === undefined ? network.index : after - 1;
  }

  /** Of the ledgers that the server holds, the last to close before `time` and the one that follows. */
  private async around(time: number, { held, index }: Network) {
    let before: number | undefined;
    for (const { first, last } of held) {
      const end = Math.min(last, index);
      let [low, high] = [first, end + 1];
      while (low < high) {
        const middle = Math.floor((low + high) / 2);
        if ((await this.closeTimes.forceFetch(middle)) < time) [before, low] = [middle, middle + 1];
        else high = middle;
      }
      if (low <= end) return { before, after: low };
    }
    return { before };
  }

  private async read(wanted: Range, held: Range[]): Promise<Reading> {
    if (performance.now() > this.reading.until) this.reading = new Reading();
    const { reading } = this;
    for (const range of gapsIn(wanted, [...reading.ledgers, ...gapsIn(wanted, held)])) {
      let marker: unknown;
      do {
        const page = await this.server.sentBy(this.address, range, marker);
        for (const transaction of page.transactions) reading.add(transaction);
        marker = page.marker;
      } while (marker !== undefined);
      reading.ledgers = merged([...reading.ledgers, range]);
    }
    return reading;
  }
}
