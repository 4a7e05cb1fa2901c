import type { List } from '../list.js';
import { route, type CallOptions, type Transport } from '../transport.js';
import type { Balance, Settlement, SettlementQuery, SettlementWithLines } from '../types/books.js';

export class Balances {
  constructor(private readonly transport: Transport) {}

  list(options?: CallOptions): List<Balance> {
    return this.transport.list('/balances', {}, options);
  }
}

export class Settlements {
  constructor(private readonly transport: Transport) {}

  list(query?: SettlementQuery, options?: CallOptions): List<Settlement> {
    return this.transport.list('/settlements', query, options);
  }

  async get(id: string, options?: CallOptions): Promise<SettlementWithLines> {
    return this.transport.json('GET', route`/settlements/${id}`, options);
  }

  /** The file's bytes. Reading them as text would drop the byte order mark that Excel needs. */
  async csv(id: string, options?: CallOptions): Promise<Uint8Array> {
    const call = { ...options, accept: 'text/csv' };
    const response = await this.transport.send('GET', route`/settlements/${id}`, call);
    return new Uint8Array(await response.arrayBuffer());
  }
}
