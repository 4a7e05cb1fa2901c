import { Module, type DynamicModule } from '@nestjs/common';
import { CacheStamp } from './cache-stamp.js';
import { Config } from './config.js';
import { Committer } from './database/committer.js';
import { Database } from './database/database.js';
import { Pipelining } from './database/pipelining.js';
import { Lifecycle } from './lifecycle.js';
import { Log } from './log.js';
import { Metrics } from './metrics.js';
import { Secrets } from './secrets.js';
import { SharedCache } from './shared-cache.js';

@Module({})
export class PlatformModule {
  static register(config: Config, database: Database): DynamicModule {
    const providers = [
      { provide: Config, useValue: config },
      { provide: Database, useValue: database },
      CacheStamp,
      Committer,
      Lifecycle,
      Log,
      Metrics,
      Pipelining,
      Secrets,
      SharedCache,
    ];
    return { module: PlatformModule, global: true, providers, exports: providers };
  }
}
