import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from './config.js';
import { Database, prepared } from './database/database.js';
import { Lifecycle } from './lifecycle.js';

/** The longest that a process can go on using what another has changed. */
export const FRESH_MS = 1_000;

const STAMP = prepared('SELECT stamp FROM cache_stamp');

/**
 * A value that triggers replace whenever a key, an account or a connection changes. One small read
 * vouches for everything in memory, however many merchants there are.
 */
@Injectable()
export class CacheStamp implements OnApplicationBootstrap {
  private stamp: string | undefined;
  private askedAt = -Infinity;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.roles.includes('api')) return;
    this.lifecycle.repeat('reading the cache stamp', FRESH_MS / 4, () => this.read());
  }

  /** Its age counts from before the read, so that a slow read cannot outlast a change. */
  get current(): string | undefined {
    return performance.now() - this.askedAt < FRESH_MS ? this.stamp : undefined;
  }

  async read(): Promise<void> {
    const askedAt = performance.now();
    const [row] = await this.database.query<{ stamp: string }>(STAMP);
    this.stamp = row?.stamp;
    this.askedAt = askedAt;
  }
}
