import { rippleTimeToUnixTime } from 'xrpl';
import { JsonRpc } from '../chain/json-rpc.js';
import { RailError } from '../provider-call.js';
import { drops, integer, number, object, objects, text, xrpAsDrops } from './answers.js';
import { MAINNET } from './inputs.js';
import { readRanges, type Range } from './ledger-ranges.js';
import { readValidated, type Validated } from './transactions.js';

export const CALL_TIMEOUT_MS = 10_000;
/** The most that a public server gives. */
const PAGE_SIZE = 400;
const OUT_OF_STEP = ['disconnected', 'connected', 'syncing'];

/** The newest validated ledger, and the server that has it. */
export interface Network {
  networkId: number;
  index: number;
  ageSeconds: number;
  inStep: boolean;
  /** The ledgers that the server can search. */
  held: Range[];
  baseFee: bigint;
  loadFactor: number;
  baseReserve: bigint;
  ownerReserve: bigint;
}

export interface Account {
  /** The next one that it can use. */
  sequence: number;
  balance: bigint;
  ownerCount: number;
  flags: number;
  /** The Sequences of its transactions that wait for a later ledger, and the most that they cost. */
  queued: number[];
  queuedCost: bigint;
}

/** The server understood the call, and answered it with an error. */
class ServerRefusal extends RailError {
  constructor(
    method: string,
    readonly code: string,
  ) {
    super(`The server answered ${method} with ${code}.`);
  }
}

/** A rippled server's methods, with typed answers. Whatever they throw is a `RailError`. */
export class LedgerServer {
  private readonly rpc: JsonRpc;

  constructor(url: string) {
    this.rpc = new JsonRpc(url, CALL_TIMEOUT_MS);
  }

  async network(): Promise<Network> {
    const info = object((await this.call('server_info', {})).info);
    if (!info.validated_ledger) throw new RailError('The server has no validated ledger.');
    const ledger = object(info.validated_ledger);
    return {
      networkId: integer(info.network_id ?? MAINNET),
      index: integer(ledger.seq),
      ageSeconds: number(ledger.age ?? 0),
      inStep: !info.amendment_blocked && !OUT_OF_STEP.includes(info.server_state as string),
      held: readRanges(info.complete_ledgers),
      baseFee: xrpAsDrops(ledger.base_fee_xrp),
      loadFactor: number(info.load_factor ?? 1),
      baseReserve: xrpAsDrops(ledger.reserve_base_xrp),
      ownerReserve: xrpAsDrops(ledger.reserve_inc_xrp),
    };
  }

  /** An account in a validated ledger, or in the open one. Undefined if it does not exist there. */
  async account(address: string, ledger: number | 'current'): Promise<Account | undefined> {
    const isOpen = ledger === 'current';
    const params = { account: address, ledger_index: ledger, ...(isOpen ? { queue: true } : {}) };
    const answer = await this.call('account_info', params).catch((error: unknown) => {
      if (error instanceof ServerRefusal && error.code === 'actNotFound') return undefined;
      throw error;
    });
    if (!answer) return undefined;
    if (!isOpen && answer.validated !== true) throw notValidated();

    const root = object(answer.account_data);
    const queue = object(answer.queue_data ?? {});
    return {
      sequence: integer(root.Sequence),
      balance: drops(root.Balance),
      ownerCount: integer(root.OwnerCount),
      flags: integer(root.Flags),
      queued: objects(queue.transactions ?? []).map(({ seq = 0 }) => integer(seq)),
      queuedCost: drops(queue.max_spend_drops_total ?? '0'),
    };
  }

  /** One page of what an account sent in those ledgers. More follow for as long as `marker` is set. */
  async sentBy(address: string, { first, last }: Range, marker?: unknown) {
    const answer = await this.call('account_tx', {
      account: address,
      ledger_index_min: first,
      ledger_index_max: last,
      forward: true,
      limit: PAGE_SIZE,
      marker,
    });
    // A server may quietly search only the ledgers that it has, and that would pass for proof.
    if (integer(answer.ledger_index_min) > first || integer(answer.ledger_index_max) < last) {
      throw new RailError(`The server searched only part of ledgers ${first} to ${last}.`);
    }
    // Anyone can send the account a payment that bears one of our marks.
    const sent = objects(answer.transactions).filter(
      (entry) => object(entry.tx_json).Account === address,
    );
    if (sent.some(({ validated }) => validated !== true)) throw notValidated();
    const transactions: Validated[] = sent.map(readValidated);
    return { transactions, marker: answer.marker ?? undefined };
  }

  async closeTimeMs(index: number): Promise<number> {
    const { ledger } = await this.call('ledger', { ledger_index: index });
    return rippleTimeToUnixTime(integer(object(ledger).close_time));
  }

  /** The server's first impression, such as `tesSUCCESS` or `terQUEUED`. */
  async submit(blob: string): Promise<string> {
    return text((await this.call('submit', { tx_blob: blob })).engine_result);
  }

  private async call(method: string, params: object): Promise<Record<string, unknown>> {
    const result = object(await this.rpc.call(method, [{ ...params, api_version: 2 }]));
    if (result.error !== undefined) throw new ServerRefusal(method, text(result.error));
    return result;
  }
}

function notValidated(): RailError {
  return new RailError('The server answered from a ledger that is not validated.');
}
