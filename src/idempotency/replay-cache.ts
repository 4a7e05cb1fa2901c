import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../platform/config.js';
import { Database } from '../platform/database/database.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { SharedCache } from '../platform/shared-cache.js';
import type { KeyRecord } from './key-store.js';

/** Retries come within minutes. Later ones are served by the database. */
const MAX_TTL_MS = 600_000;
/** A lock only spares the database, so one left by a dead process must not hold a retry for long. */
const LOCK_MS = 500;
const LOCK_POLL_MS = 10;
const LOCKED = 'locked';

const READ_OR_LOCK = `
  local value = redis.call('GET', KEYS[1])
  if not value then redis.call('SET', KEYS[1], '${LOCKED}', 'PX', ${LOCK_MS}) end
  return value`;
const UNLOCK = `if redis.call('GET', KEYS[1]) == '${LOCKED}' then redis.call('DEL', KEYS[1]) end`;

/** First responses in Redis, and a short lock on which duplicates wait. It never decides anything. */
@Injectable()
export class ReplayCache implements OnApplicationBootstrap {
  /** Changes with a restore, so that nothing is replayed which the database has lost. */
  private era = '';

  constructor(
    private readonly cache: SharedCache,
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!this.cache.link) return;
    const readEra = async () => {
      const [row] = await this.database.query<{ era: string }>(
        'SELECT position_offset AS era FROM installation',
      );
      this.era = row?.era ?? '';
    };
    await readEra();
    this.lifecycle.repeat('reading the era', 1_000, readEra);
  }

  /** The cached record of a key, or else whatever `carryOut` gives, which is cached if it is new. */
  through(name: string, requestId: string, carryOut: () => Promise<KeyRecord>): Promise<KeyRecord> {
    return this.cache.link
      ? this.cached(`idempotency:${this.era}:${name}`, requestId, carryOut)
      : carryOut();
  }

  private async cached(
    key: string,
    requestId: string,
    carryOut: () => Promise<KeyRecord>,
  ): Promise<KeyRecord> {
    const known = await this.readOrLock(key);
    if (known) return known;

    let record: KeyRecord | undefined;
    try {
      return (record = await carryOut());
    } finally {
      // Only the first request caches its response, so that the TTL runs from the right time.
      const value =
        record?.requestId === requestId && !record.sealed ? JSON.stringify(record) : undefined;
      const ttlMs = Math.min(MAX_TTL_MS, this.config.replayTtlMs);
      void this.cache.link?.attempt((redis) =>
        value === undefined ? redis.eval(UNLOCK, 1, key) : redis.set(key, value, 'PX', ttlMs),
      );
    }
  }

  private async readOrLock(key: string): Promise<KeyRecord | undefined> {
    const giveUpAt = Date.now() + LOCK_MS;
    for (;;) {
      const found = await this.cache.link?.attempt(async (redis) => {
        const value = (await redis.eval(READ_OR_LOCK, 1, key)) as string | null;
        return value === null || value === LOCKED ? value : (JSON.parse(value) as KeyRecord);
      });
      if (found !== LOCKED) return found ?? undefined;
      if (Date.now() >= giveUpAt) return undefined;
      await sleep(LOCK_POLL_MS);
    }
  }
}
