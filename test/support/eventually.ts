import { setTimeout as sleep } from 'node:timers/promises';

/** Tries `check` until it stops throwing, and gives its result. Its last error is the test's failure. */
export async function eventually(check, timeoutMs = 60_000) {
  const giveUpAt = Date.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(200, pauseMs * 1.5)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
      await sleep(pauseMs);
    }
  }
}

/** A promise with its resolver, for holding one party until another has acted. */
export function signal() {
  let fire;
  const fired = new Promise((resolve) => (fire = resolve));
  return { fire, fired };
}

/** Runs `work` for 0, 1, … all at once. */
export function times(count, work) {
  return Promise.all(Array.from({ length: count }, (_, index) => work(index)));
}
