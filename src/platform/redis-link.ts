import { once } from 'node:events';
import type { Redis } from 'ioredis';
import { describeError, type Log } from './log.js';

/** After a failure Redis is left alone this long, so that requests do not each wait to fail. */
const REST_MS = 1_000;

/** A connection to a Redis that may be slow or gone. Nothing waits long for it, or fails because of it. */
export class RedisLink {
  private restUntil = 0;
  private failing = false;

  private constructor(
    readonly client: Redis,
    private readonly purpose: string,
    private readonly log: Log,
  ) {}

  static async open(
    url: string,
    purpose: string,
    log: Log,
    { timeoutMs }: { timeoutMs: number },
  ): Promise<RedisLink> {
    const { Redis } = await import('ioredis');
    const client = new Redis(url, {
      commandTimeout: timeoutMs,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      retryStrategy: () => REST_MS / 2,
    });
    client.on('error', () => undefined);
    await once(client, 'ready', { signal: AbortSignal.timeout(2 * REST_MS) }).catch(
      () => undefined,
    );
    return new RedisLink(client, purpose, log);
  }

  /** The result of `work`, or undefined if Redis did not give one. */
  async attempt<Result>(work: (redis: Redis) => Promise<Result>): Promise<Result | undefined> {
    if (Date.now() < this.restUntil) return undefined;
    try {
      const result = await work(this.client);
      if (this.failing) this.log.info(`Redis for ${this.purpose} is back`);
      this.failing = false;
      return result;
    } catch (error) {
      const { type, code = type } = describeError(error);
      if (!this.failing) this.log.warn(`going on without Redis for ${this.purpose}`, { code });
      this.failing = true;
      this.restUntil = Date.now() + REST_MS;
      return undefined;
    }
  }

  close(): void {
    this.client.disconnect();
  }
}
