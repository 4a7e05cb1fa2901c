import { Controller, Get, Header } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { Database } from '../platform/database/database.js';
import { Problem } from '../platform/http/problem.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Metrics } from '../platform/metrics.js';
import { Documented } from '../platform/reference/documented.js';
import { object, oneOf } from '../platform/reference/shape.js';

const OK = object<object>({ status: oneOf(['ok']) });

@ApiTags('Health')
@Access('public')
@Controller()
export class HealthController {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly metrics: Metrics,
  ) {}

  @Get('health/live')
  @Documented('checkLive', 'Check that the process runs', { answer: OK })
  live() {
    return { status: 'ok' };
  }

  @Get('health/ready')
  @Documented('checkReady', 'Check that it can take requests', {
    answer: OK,
    refusals: ['shutting_down'],
  })
  async ready() {
    if (this.lifecycle.stopping.aborted)
      throw Problem.unavailable('shutting_down', 'This server is stopping.');
    await this.database.query('SELECT 1');
    return { status: 'ok' };
  }

  @Get('metrics')
  @Access('viewer')
  @Header('Content-Type', Metrics.PROMETHEUS_CONTENT_TYPE)
  @Documented('getMetrics', 'Read Prometheus metrics', {
    formats: { 'text/plain': 'payonce_open_cases{kind="stuck"} 0' },
  })
  getMetrics(): Promise<string> {
    return this.metrics.metrics();
  }
}
