import { decode } from 'xrpl';
import { serveHttp } from '../../support/http-server.js';
import { BASE_FEE, BASE_RESERVE, OWNER_RESERVE } from './ledger.js';

/** Far below what payonce asks for, since a real server takes the limit only as a hint. */
const PAGE_SIZE = 50;

/**
 * One rippled server on a `Ledger`, over JSON-RPC in version 2 of the API. A test changes its
 * behaviour by setting `on[method]`, which gets the normal behaviour as a function, and the params.
 */
export class Server {
  /** A ledger closes with each `server_info`, so that a slow machine slows the network too. */
  closing = true;
  /** The indexes of validated ledgers that this server does not have. */
  lacks = () => false;
  info = {};
  age = 1;
  on = {};
  calls = [];
  /** Every transaction that it was sent, decoded, with its `blob`. */
  submitted = [];

  constructor(network) {
    this.network = network;
  }

  async start() {
    return Object.assign(this, await serveHttp((request) => this.route(request)));
  }

  route({ text }) {
    const {
      method,
      params: [params],
    } = JSON.parse(text);
    this.calls.push(method);
    if (method === 'submit')
      this.submitted.push({ ...decode(params.tx_blob), blob: params.tx_blob });
    if (params.api_version !== 2) return [400, 'invalid_API_version'];
    const answer = () => reply(this[method](params));
    return this.on[method] ? this.on[method](answer, params) : answer();
  }

  count(method) {
    return this.calls.filter((each) => each === method).length;
  }

  server_info() {
    if (this.closing) this.network.close();
    const { networkId, loadFactor, validated } = this.network;
    const validated_ledger = {
      seq: validated.index,
      age: this.age,
      base_fee_xrp: Number(BASE_FEE) / 1e6,
      reserve_base_xrp: Number(BASE_RESERVE) / 1e6,
      reserve_inc_xrp: Number(OWNER_RESERVE) / 1e6,
    };
    const usual = { network_id: networkId, server_state: 'full', load_factor: loadFactor };
    const complete_ledgers = this.completeLedgers();
    return { info: { ...usual, complete_ledgers, validated_ledger, ...this.info } };
  }

  account_info({ account, ledger_index, queue }) {
    const isOpen = ledger_index === 'current';
    const ledger = isOpen ? this.network : this.held(ledger_index);
    if (!ledger) return { error: 'lgrNotFound' };
    const root = ledger.accounts.get(account);
    if (!root) return { error: 'actNotFound' };

    const account_data = {
      Account: account,
      Balance: String(root.balance),
      Flags: root.flags,
      OwnerCount: root.ownerCount,
      Sequence: root.sequence,
    };
    return { account_data, validated: !isOpen, queue_data: queue && this.queueData(account) };
  }

  account_tx({ account, ledger_index_min, ledger_index_max, marker = { seq: 0 } }) {
    const asked = this.network.closed.filter(
      ({ index }) => index >= ledger_index_min && index <= ledger_index_max,
    );
    if (ledger_index_max > this.network.validated.index || asked.some((l) => this.lacks(l.index))) {
      return { error: 'lgrIdxMalformed' };
    }
    const all = asked
      .flatMap(({ transactions }) => transactions)
      .filter(({ fields }) => [fields.Account, fields.Destination].includes(account));
    const end = marker.seq + PAGE_SIZE;
    return {
      ledger_index_min,
      ledger_index_max,
      transactions: all.slice(marker.seq, end).map(entryOf),
      marker: end < all.length ? { ledger: all[end].index, seq: end } : undefined,
      validated: true,
    };
  }

  ledger({ ledger_index }) {
    const ledger = this.held(ledger_index);
    if (!ledger) return { error: 'lgrNotFound' };
    return { ledger: { close_time: ledger.closeTime, ledger_index }, validated: true };
  }

  submit({ tx_blob }) {
    try {
      const { fields, hash, result } = this.network.submit(tx_blob);
      return { engine_result: result, tx_blob, tx_json: { ...fields, hash } };
    } catch {
      return { error: 'invalidTransaction' };
    }
  }

  /** A server has the state of its newest ledgers, even where it lacks their transactions. */
  held(index) {
    const isNewest = index >= this.network.validated.index - 2;
    return isNewest || !this.lacks(index) ? this.network.at(index) : undefined;
  }

  completeLedgers() {
    const ranges = [];
    for (const { index } of this.network.closed.filter((each) => !this.lacks(each.index))) {
      if (ranges.at(-1)?.[1] === index - 1) ranges.at(-1)[1] = index;
      else ranges.push([index, index]);
    }
    return ranges.map(([a, b]) => (a === b ? a : `${a}-${b}`)).join(',') || 'empty';
  }

  queueData(account) {
    const queued = this.network.queuedBy(account).map(({ fields }) => fields);
    if (queued.length === 0) return { txn_count: 0 };
    const total = queued.reduce(
      (sum, { Fee, Amount = 0 }) => sum + BigInt(Fee) + BigInt(Amount),
      0n,
    );
    return {
      txn_count: queued.length,
      max_spend_drops_total: String(total),
      transactions: queued.map(({ Sequence, Fee }) => ({ seq: Sequence, fee: Fee })),
    };
  }
}

/** An error travels inside `result`, under HTTP 200. */
export function reply(result) {
  return [200, { result: { ...result, status: result.error ? 'error' : 'success' } }];
}

function entryOf({ fields: { Amount, ...fields }, hash, result, delivered, index, closeTime }) {
  return {
    hash,
    ledger_index: index,
    validated: true,
    meta: { TransactionResult: result, delivered_amount: delivered },
    tx_json: { ...fields, DeliverMax: Amount, date: closeTime, ledger_index: index },
  };
}
