import { pause } from './retry-policy.js';

/** Remembers the key of each intent. Each method must be one atomic step, and durable once it returns. */
export interface KeyStore {
  /** Stores `key` unless the intent has one, and returns the one that it now has. */
  claim(intent: string, key: string): string | Promise<string>;
  /**
   * Lets the intent's next call be a new one. It does nothing if the intent has another key by now,
   * so a caller that is behind cannot drop the key of a newer call.
   */
  forget(intent: string, key: string): void | Promise<void>;
}

interface Items {
  getItem(name: string): string | null | undefined;
  setItem(name: string, value: string): unknown;
  removeItem(name: string): unknown;
}

interface Locks {
  request<Result>(name: string, options: object, work: () => Result): Promise<Awaited<Result>>;
  query(): Promise<{ held: { name: string }[] }>;
}

const browser = globalThis as {
  sessionStorage?: Items;
  localStorage?: Items;
  navigator?: { locks?: Locks };
};

/** Far longer than a write to `localStorage` takes to reach the other tabs. */
const ANNOUNCE_MS = 10_000;

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** Its keys end with the process or the page. */
export function memoryKeys(): KeyStore {
  const keys = new Map<string, string>();
  return keysIn({
    getItem: (name) => keys.get(name),
    setItem: (name, key) => keys.set(name, key),
    removeItem: (name) => keys.delete(name),
  });
}

/** Its keys outlive a reload. Each tab has its own. */
export function sessionStorageKeys(): KeyStore {
  return keysIn(storage('sessionStorage'));
}

/** Its keys outlive the browser, and all tabs share them. */
export function localStorageKeys(): KeyStore {
  const keys = keysIn(storage('localStorage'));
  const locks = browser.navigator?.locks;
  return locks ? acrossTabs(keys, locks) : keys;
}

function storage(name: 'sessionStorage' | 'localStorage'): Items {
  const items = browser[name];
  if (!items) throw new TypeError(`There is no ${name} here. It needs a browser.`);
  return items;
}

function itemOf(intent: string): string {
  return `payonce.intent ${JSON.stringify(intent)}`;
}

/** A storage that is full or blocked throws, and then nothing is sent. */
function keysIn(items: Items): KeyStore {
  return {
    claim(intent, key) {
      const kept = items.getItem(itemOf(intent));
      if (kept) return kept;
      items.setItem(itemOf(intent), key);
      return key;
    },
    forget(intent, key) {
      if (items.getItem(itemOf(intent)) === key) items.removeItem(itemOf(intent));
    },
  };
}

/**
 * Each tab reads its own copy of `localStorage`, which can be behind even under a lock. The list of
 * held locks is never behind, so a key in use is also announced there, in the name of a lock.
 */
function acrossTabs(keys: KeyStore, locks: Locks): KeyStore {
  const lockOf = (intent: string, key = '') => `${itemOf(intent)} ${key}`;
  const announced = async (intent: string) => {
    const prefix = lockOf(intent);
    const { held } = await locks.query();
    return held.find(({ name }) => name.startsWith(prefix))?.name.slice(prefix.length);
  };
  const announce = (intent: string, key: string) =>
    new Promise<void>((resolve) => {
      const hold = () => {
        resolve();
        return pause(ANNOUNCE_MS);
      };
      // It is rejected when `forget` takes the lock away.
      locks.request(lockOf(intent, key), { mode: 'shared' }, hold).catch(() => {
        resolve();
      });
    });

  return {
    claim: (intent, candidate) =>
      locks.request(itemOf(intent), {}, async () => {
        const current = await announced(intent);
        if (current !== undefined) return current;
        const key = await keys.claim(intent, candidate);
        await announce(intent, key);
        return key;
      }),
    forget: (intent, key) =>
      locks.request(itemOf(intent), {}, async () => {
        const current = await announced(intent);
        if (current !== undefined && current !== key) return;
        await keys.forget(intent, key);
        await locks.request(lockOf(intent, key), { steal: true }, () => undefined);
      }),
  };
}
