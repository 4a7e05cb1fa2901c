import { jest } from '@jest/globals';
import { FreshCache } from '../../src/platform/fresh-cache.js';
import { signal } from '../support/eventually.js';

let stored, cache, slowness;
beforeEach(() => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] });
  [stored, slowness] = [{ version: 1 }, undefined];
  cache = new FreshCache(1000, async (keys) => {
    const values = keys.map(() => stored);
    await slowness?.();
    return values;
  });
});
afterEach(() => jest.useRealTimers());

const turn = () => new Promise((resolve) => setImmediate(() => setImmediate(resolve)));

test('a value lapses a second after its read began, however slow that was', async () => {
  slowness = () => jest.advanceTimersByTime(1000);
  await cache.load('key');
  expect(cache.recall('key')).toBeUndefined();
});

test('a value in use is renewed without a gap, and goes when its row does', async () => {
  await cache.load('key');
  const useFor = async (ms) => {
    const seen = new Set();
    for (let passed = 0; passed < ms; passed += 100) {
      jest.advanceTimersByTime(100);
      await turn();
      seen.add(cache.recall('key')?.version);
    }
    return [...seen];
  };
  stored = { version: 2 };
  expect(await useFor(3000)).toEqual([1, 2]);
  stored = undefined;
  expect((await useFor(1000)).at(-1)).toBeUndefined();
});

test('a read that began before a change is not kept after it', async () => {
  const release = signal();
  slowness = () => release.fired;
  const loading = cache.load('key');
  await turn();
  cache.forget('key');
  release.fire();
  await loading;
  expect(cache.recall('key')).toBeUndefined();
});
