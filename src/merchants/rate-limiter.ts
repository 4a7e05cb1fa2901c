import { Injectable } from '@nestjs/common';
import { Config } from '../platform/config.js';
import { Problem } from '../platform/http/problem.js';

/** A token bucket for each merchant, holding one second's requests. */
@Injectable()
export class RateLimiter {
  private readonly buckets = new Map<string, { tokens: number; filledAt: number }>();

  constructor(private readonly config: Config) {}

  admit(merchantId: string): void {
    const rate = this.config.requestsPerSecond;
    const now = performance.now();
    let bucket = this.buckets.get(merchantId);
    if (!bucket) this.buckets.set(merchantId, (bucket = { tokens: rate, filledAt: now }));
    bucket.tokens = Math.min(rate, bucket.tokens + ((now - bucket.filledAt) * rate) / 1000);
    bucket.filledAt = now;
    if (bucket.tokens < 1) {
      const detail = `The limit is ${rate} requests a second. Try again, with the same idempotency key.`;
      throw new Problem(429, 'rate_limited', detail, { retryable: true });
    }
    bucket.tokens -= 1;
  }
}
