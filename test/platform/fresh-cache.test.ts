import { jest } from '@jest/globals';
import { CacheStamp } from '../../src/platform/cache-stamp.js';
import { FreshCache } from '../../src/platform/fresh-cache.js';

let stored, stamps, cache, meanwhile;

/** Reads what is stored, and lets `meanwhile` happen before the answer comes. */
async function read() {
  const [seen, happen] = [stored, meanwhile];
  meanwhile = undefined;
  await happen?.();
  return [seen];
}

beforeEach(async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] });
  stored = { stamp: 'first' };
  stamps = new CacheStamp({}, { query: read }, {});
  cache = new FreshCache(stamps, read);
  await stamps.read();
});
afterEach(() => jest.useRealTimers());

test('a value lasts until the stamp changes', async () => {
  await cache.load('key');
  jest.advanceTimersByTime(60_000);
  await stamps.read();
  expect(cache.recall('key')).toEqual({ stamp: 'first' });

  stored = { stamp: 'second' };
  await stamps.read();
  expect(cache.recall('key')).toBeUndefined();
});

test('nothing is trusted a second after the last read of the stamp began, however slow that was', async () => {
  await cache.load('key');
  meanwhile = () => jest.advanceTimersByTime(1000);
  await stamps.read();
  expect(cache.recall('key')).toBeUndefined();

  await cache.load('key');
  expect(cache.recall('key')).toBeUndefined();
});

test.each([
  ['another process', () => stamps.read()],
  ['this process', () => cache.forget('key')],
])('a read that began before a change by %s is not kept after it', async (_who, notice) => {
  meanwhile = () => {
    stored = { stamp: 'second' };
    return notice();
  };
  await cache.load('key');
  expect(cache.recall('key')).toBeUndefined();
});
