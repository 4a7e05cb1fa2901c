import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { In } from 'typeorm';
import { Batcher } from '../platform/batcher.js';
import { CacheStamp } from '../platform/cache-stamp.js';
import { Database, prepared } from '../platform/database/database.js';
import { FreshCache } from '../platform/fresh-cache.js';
import { Problem } from '../platform/http/problem.js';
import { Secrets } from '../platform/secrets.js';
import type { Rail } from '../rails/rail.js';
import { openRail } from '../rails/registry.js';
import { Connection } from './connection.entity.js';

/** A connection with its rail ready for use. */
export interface OpenConnection extends Omit<Connection, 'rail'> {
  railName: Connection['rail'];
  rail: Rail;
}

/** How often `recall` reads a connection again. */
const REREAD_MS = 10_000;

type Revision = Pick<Connection, 'id' | 'merchantId' | 'revision'>;

const REVISIONS = prepared(
  'SELECT id, merchant_id, revision FROM connections WHERE merchant_id = ANY ($1) ORDER BY name',
);

/** Finds connections, and keeps their rails open. */
@Injectable()
export class Connections {
  private readonly opened = new Map<string, OpenConnection>();
  /** For accepting, which may miss another process's change for a moment. Sends never do. */
  private readonly byMerchant: FreshCache<OpenConnection[]>;
  private readonly recentlyRead = new LRUCache<string, true>({ max: 50_000, ttl: REREAD_MS });

  private readonly rows = new Batcher(async (ids: string[]) => {
    const rows = await this.database.manager.findBy(Connection, { id: In(ids) });
    return ids.map((id) => rows.find((row) => row.id === id));
  });

  constructor(
    private readonly database: Database,
    private readonly secrets: Secrets,
    stamps: CacheStamp,
  ) {
    this.byMerchant = new FreshCache(stamps, (merchantIds) => this.read(merchantIds));
  }

  /** The connection that a payment names. A merchant with only one need not name it. */
  async named(merchantId: string, name: string | undefined): Promise<OpenConnection> {
    const remembered = pick(this.byMerchant.recall(merchantId) ?? [], name);
    if (remembered) return remembered;

    const all = (await this.byMerchant.load(merchantId)) ?? [];
    const connection = pick(all, name);
    if (connection) return connection;
    const names = all.map((each) => each.name).join(', ');
    const detail =
      all.length === 0
        ? 'cannot be found: this merchant has none yet. An admin must add one.'
        : `must be one of this merchant's: ${names}.`;
    throw Problem.invalid({ field: 'connection', detail });
  }

  /** A connection as it is now. Whoever has just read its `revision` is spared a query. */
  async get(id: string, revision?: number): Promise<OpenConnection> {
    const known = this.opened.get(id);
    if (known && revision !== undefined && known.revision >= revision) return known;
    const connection = await this.rows.submit(id);
    if (!connection) throw Problem.notFound('connection');
    return this.open(connection);
  }

  /** The copy in memory, if any. It is brought up to date in the background, for the next caller. */
  recall(id: string): OpenConnection | undefined {
    if (!this.recentlyRead.has(id)) {
      this.recentlyRead.set(id, true);
      this.get(id).catch(() => undefined);
    }
    return this.opened.get(id);
  }

  forget(merchantId: string): void {
    this.byMerchant.forget(merchantId);
  }

  settingsOf({ id, sealedSettings }: Pick<Connection, 'id' | 'sealedSettings'>): object {
    return JSON.parse(this.secrets.open(sealedSettings, id)) as object;
  }

  /** A rail lives as long as its settings, since it may pace its calls or share a view of a chain. */
  async open(connection: Connection): Promise<OpenConnection> {
    const railIfKnown = () => {
      const known = this.opened.get(connection.id);
      return known?.sealedSettings === connection.sealedSettings ? known.rail : undefined;
    };
    const made = railIfKnown() ?? (await openRail(connection.rail, this.settingsOf(connection)));
    // Another caller may have opened it meanwhile, and the two must share one rail.
    const rail = railIfKnown() ?? made;
    const open = Object.assign({}, connection, { railName: connection.rail, rail });
    if (open.revision >= (this.opened.get(open.id)?.revision ?? 0)) this.opened.set(open.id, open);
    return open;
  }

  /** Only revisions are read, unless one is new. */
  private async read(merchantIds: string[]): Promise<Promise<OpenConnection[]>[]> {
    const rows = await this.database.query<Revision>(REVISIONS, [merchantIds]);
    const revisions = new Map(merchantIds.map((id): [string, Revision[]] => [id, []]));
    for (const row of rows) revisions.get(row.merchantId)?.push(row);
    return merchantIds.map((merchantId) => {
      const own = revisions.get(merchantId) ?? [];
      return Promise.all(own.map(({ id, revision }) => this.get(id, revision)));
    });
  }
}

function pick(all: OpenConnection[], name: string | undefined): OpenConnection | undefined {
  if (name !== undefined) return all.find((connection) => connection.name === name);
  return all.length === 1 ? all[0] : undefined;
}
