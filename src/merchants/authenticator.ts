import { Injectable } from '@nestjs/common';
import { CacheStamp } from '../platform/cache-stamp.js';
import { Database, prepared } from '../platform/database/database.js';
import { FreshCache } from '../platform/fresh-cache.js';
import type { Caller } from '../platform/http/caller.js';
import { sha256 } from '../platform/secrets.js';

const CALLERS = prepared(`
  SELECT encode(k.hash, 'hex') AS hash, k.owner_id AS id,
         coalesce(o.name, m.name) AS name, coalesce(o.role, 'merchant') AS role
  FROM api_keys k
  LEFT JOIN operators o ON o.id = k.owner_id
  LEFT JOIN merchants m ON m.id = k.owner_id
  WHERE k.hash = ANY ($1) AND k.revoked_at IS NULL`);

@Injectable()
export class Authenticator {
  private readonly trusted: FreshCache<Caller>;

  constructor(
    private readonly database: Database,
    stamps: CacheStamp,
  ) {
    this.trusted = new FreshCache(stamps, (apiKeys) => this.read(apiKeys));
  }

  /** The answer from memory, which spares the busiest path a hash and a promise. */
  recall(apiKey: string): Caller | undefined {
    return this.trusted.recall(apiKey);
  }

  identify(apiKey: string): Promise<Caller | undefined> {
    return this.trusted.load(apiKey);
  }

  private async read(apiKeys: string[]): Promise<(Caller | undefined)[]> {
    const hashes = apiKeys.map(sha256);
    const rows = await this.database.query<Caller & { hash: string }>(CALLERS, [hashes]);
    const callers = new Map(rows.map(({ hash, ...caller }) => [hash, caller]));
    return hashes.map((hash) => callers.get(hash.toString('hex')));
  }
}
