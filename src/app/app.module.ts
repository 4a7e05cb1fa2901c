import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { AccountingModule } from '../accounting/accounting.module.js';
import { AdminModule } from '../admin/admin.module.js';
import { MerchantsModule } from '../merchants/merchants.module.js';
import { PaymentsModule } from '../payments/payments.module.js';
import type { Config } from '../platform/config.js';
import type { Database } from '../platform/database/database.js';
import { ProblemFilter } from '../platform/http/problem.filter.js';
import { PlatformModule } from '../platform/platform.module.js';
import { WebhooksModule } from '../webhooks/webhooks.module.js';
import { HealthController } from './health.controller.js';

@Module({})
export class AppModule {
  static register(config: Config, database: Database): DynamicModule {
    return {
      module: AppModule,
      // Express tries routes in this order, so the busiest come first.
      imports: [
        PlatformModule.register(config, database),
        MerchantsModule,
        PaymentsModule,
        WebhooksModule,
        AccountingModule,
        AdminModule,
      ],
      controllers: [HealthController],
      providers: [{ provide: APP_FILTER, useClass: ProblemFilter }],
    };
  }
}
