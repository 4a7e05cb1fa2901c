import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Config } from './config.js';
import { Log } from './log.js';
import { RedisLink } from './redis-link.js';

/** Well above a healthy round trip, and short enough that a caller hardly notices one that hangs. */
const TIMEOUT_MS = 250;

/** The Redis in `REDIS_URL`, which API processes share. */
@Injectable()
export class SharedCache implements OnModuleInit, OnApplicationShutdown {
  /** Undefined where none is configured. */
  link: RedisLink | undefined;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { redisUrl, roles } = this.config;
    if (redisUrl === undefined || !roles.includes('api')) return;
    this.link = await RedisLink.open(redisUrl, 'the cache', this.log, { timeoutMs: TIMEOUT_MS });
  }

  onApplicationShutdown(): void {
    this.link?.close();
  }
}
