import { Injectable } from '@nestjs/common';
import { Config } from '../platform/config.js';
import { Problem } from '../platform/http/problem.js';
import { SharedCache } from '../platform/shared-cache.js';

/** Counts requests in a second that starts with the first of them. */
const COUNT = `
  local count = redis.call('INCR', KEYS[1])
  if count == 1 then redis.call('PEXPIRE', KEYS[1], 1000) end
  return count`;

/**
 * Holds each merchant to its requests a second: in this process with a token bucket, and over all
 * processes with a count in Redis, for as long as Redis answers.
 */
@Injectable()
export class RateLimiter {
  private readonly buckets = new Map<string, { tokens: number; filledAt: number }>();

  constructor(
    private readonly cache: SharedCache,
    private readonly config: Config,
  ) {}

  admit(merchantId: string): true | Promise<true> {
    if (!this.takeToken(merchantId)) throw this.refusal();
    return this.cache.link ? this.admitInFleet(merchantId) : true;
  }

  private takeToken(merchantId: string): boolean {
    const rate = this.config.requestsPerSecond;
    const now = performance.now();
    let bucket = this.buckets.get(merchantId);
    if (!bucket) this.buckets.set(merchantId, (bucket = { tokens: rate, filledAt: now }));
    bucket.tokens = Math.min(rate, bucket.tokens + ((now - bucket.filledAt) * rate) / 1000);
    bucket.filledAt = now;
    if (bucket.tokens < 1) return false;
    bucket.tokens -= 1;
    return true;
  }

  private async admitInFleet(merchantId: string): Promise<true> {
    const count = await this.cache.link?.attempt((redis) =>
      redis.eval(COUNT, 1, `rate:${merchantId}`),
    );
    if (typeof count === 'number' && count > this.config.requestsPerSecond) throw this.refusal();
    return true;
  }

  private refusal(): Problem {
    const detail = `The limit is ${this.config.requestsPerSecond} requests a second. Try again, with the same idempotency key.`;
    return new Problem(429, 'rate_limited', detail, { retryable: true });
  }
}
