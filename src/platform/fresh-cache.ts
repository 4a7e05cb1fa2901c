import { LRUCache } from 'lru-cache';
import { Batcher } from './batcher.js';

const MAX_ENTRIES = 50_000;

/**
 * Remembers what `read` gave, for `freshMs` from before the read, so that a slow read cannot outlast a
 * change. Entries that are in use are read again together before they lapse, and their callers never wait.
 */
export class FreshCache<Value extends object> {
  private readonly entries = new LRUCache<string, { value: Value; readAt: number }>({
    max: MAX_ENTRIES,
  });
  private readonly reader: Batcher<string, Value | undefined>;
  private readonly ageing = new Set<string>();
  private forgettings = 0;

  constructor(
    private readonly freshMs: number,
    read: (keys: string[]) => Promise<(Value | undefined | Promise<Value>)[]>,
  ) {
    this.reader = new Batcher<string, Value | undefined>(read);
  }

  /** The value from memory, if it is fresh. */
  recall(key: string): Value | undefined {
    const entry = this.entries.get(key);
    const ageMs = performance.now() - (entry?.readAt ?? -Infinity);
    if (ageMs >= this.freshMs) return undefined;
    if (ageMs >= this.freshMs / 2) this.renewSoon(key);
    return entry?.value;
  }

  /** The value as it is now. That there is none is never remembered. */
  async load(key: string): Promise<Value | undefined> {
    const [readAt, forgettings] = [performance.now(), this.forgettings];
    const value = await this.reader.submit(key);
    if (!value) this.entries.delete(key);
    else if (forgettings === this.forgettings) this.entries.set(key, { value, readAt });
    return value;
  }

  /** A read that is under way may be from before the change, so it is not kept either. */
  forget(key: string): void {
    this.forgettings += 1;
    this.entries.delete(key);
  }

  private renewSoon(key: string): void {
    if (this.ageing.size === 0) setTimeout(this.renew, this.freshMs / 5).unref();
    this.ageing.add(key);
  }

  /** If this fails the entries lapse, and their next callers get the error. */
  private readonly renew = (): void => {
    for (const key of this.ageing) this.load(key).catch(() => undefined);
    this.ageing.clear();
  };
}
