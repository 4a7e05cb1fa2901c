import { LRUCache } from 'lru-cache';
import { Batcher } from './batcher.js';
import type { CacheStamp } from './cache-stamp.js';

const MAX_ENTRIES = 50_000;

/** Remembers what `read` gave, for as long as the stamp is the one from before the read. */
export class FreshCache<Value extends object> {
  private readonly entries = new LRUCache<string, { value: Value; stamp: string }>({
    max: MAX_ENTRIES,
  });
  private readonly reader: Batcher<string, Value | undefined>;
  private forgettings = 0;

  constructor(
    private readonly stamps: CacheStamp,
    read: (keys: string[]) => Promise<(Value | undefined | Promise<Value>)[]>,
  ) {
    this.reader = new Batcher<string, Value | undefined>(read);
  }

  /** The value from memory, if it is fresh. */
  recall(key: string): Value | undefined {
    const entry = this.entries.get(key);
    return entry && entry.stamp === this.stamps.current ? entry.value : undefined;
  }

  /** The value as it is now. That there is none is never remembered. */
  async load(key: string): Promise<Value | undefined> {
    const [stamp, forgettings] = [this.stamps.current, this.forgettings];
    const value = await this.reader.submit(key);
    if (!value) this.entries.delete(key);
    else if (stamp && forgettings === this.forgettings) this.entries.set(key, { value, stamp });
    return value;
  }

  /** For a change that must show here at once. A read that is under way is not kept either. */
  forget(key: string): void {
    this.forgettings += 1;
    this.entries.delete(key);
  }
}
