import { randomUUID } from 'node:crypto';
import { serveHttp } from './http-server.js';

const PAGE_SIZE = 1000;

/**
 * A provider for the `http` rail that never deduplicates: each request it applies is one more line
 * in `book`. A test changes its behaviour by setting `onSend`, `onLookUp`, `onList` or `onBalances`.
 * Each gets the normal behaviour as a function, and then the request.
 */
export class HttpProvider {
  token = `secret-${randomUUID()}`;
  book = [];
  latest = new Map();
  sends = [];
  lookUps = [];
  onSend = (apply) => apply();
  onLookUp = (answer) => answer();
  onList = (answer) => answer();
  onBalances = (answer) => answer();

  async start() {
    return Object.assign(this, await serveHttp((request) => this.route(request)));
  }

  settings(url = this.url) {
    return { url, token: this.token, timeout_ms: 20_000 };
  }

  /** The transfers made for a payment or refund. */
  effects({ id }) {
    return this.book.filter((transfer) => transfer.id === id && transfer.status !== 'declined');
  }

  /** Changes a transfer in the book, as the provider might later. */
  update({ id }, fields) {
    Object.assign(this.latest.get(id), fields);
  }

  route({ method, path, query, headers, text }) {
    if (headers.authorization !== `Bearer ${this.token}`) return [401, { applied: false }];
    if (method === 'POST') {
      const request = JSON.parse(text);
      this.sends.push(request);
      return this.onSend((fields) => this.apply(request, fields), request);
    }
    if (path === '/transfers') return this.onList(() => this.list(query), query);
    if (path === '/balances') return this.onBalances(() => this.balances());
    const id = path.split('/').at(-1);
    this.lookUps.push(id);
    return this.onLookUp(() => this.lookUp(id), id);
  }

  apply({ id, kind, amount, currency, expires_at }, fields = {}) {
    if (Date.now() > Date.parse(expires_at)) return [408, { applied: false }];
    const made = { provider_id: `tr_${randomUUID()}`, created_at: new Date().toISOString() };
    const transfer = { id, kind, amount, currency, status: 'completed', ...made, ...fields };
    this.book.push(transfer);
    this.latest.set(id, transfer);
    return [201, transfer];
  }

  lookUp(id) {
    const transfer = this.latest.get(id);
    return transfer ? [200, transfer] : [404, { found: false, as_of: new Date() }];
  }

  list(query) {
    const start = Number(query.get('cursor'));
    const end = start + PAGE_SIZE;
    const inPeriod = ({ created_at }) =>
      created_at >= query.get('from') && created_at < query.get('to');
    const data = this.book.slice(start, end).filter(inPeriod);
    return [200, { data, next_cursor: end < this.book.length ? String(end) : null }];
  }

  balances() {
    const totals = {};
    for (const { kind, status, amount, currency, fee = 0 } of this.book) {
      if (status !== 'completed') continue;
      const moved = kind === 'charge' ? BigInt(amount) : -BigInt(amount);
      totals[currency] = (totals[currency] ?? 0n) + moved - BigInt(fee);
    }
    const data = Object.entries(totals).map(([currency, sum]) => ({
      currency,
      balance: String(sum),
    }));
    return [200, { data }];
  }
}
