import { Injectable } from '@nestjs/common';
import type { ResourceReader } from '../idempotency/idempotent-route.js';
import { Database } from '../platform/database/database.js';
import type { Caller } from '../platform/http/caller.js';
import { found } from '../platform/http/problem.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Reconciliation, reconciliationView } from './reconciliation.entity.js';

const POLL_MS = 100;

@Injectable()
export class ReconciliationReader implements ResourceReader {
  constructor(
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  async current(_caller: Caller, id: string) {
    const run = await this.database.manager.findOneBy(Reconciliation, { id });
    return reconciliationView(found(run, 'reconciliation'));
  }

  async awaited(caller: Caller, id: string, waitMs: number) {
    const giveUpAt = Date.now() + waitMs;
    for (;;) {
      const run = await this.current(caller, id);
      const isTimeUp = Date.now() >= giveUpAt || this.lifecycle.stopping.aborted;
      if (run.status !== 'running' || isTimeUp) return run;
      await this.lifecycle.pause(POLL_MS);
    }
  }
}
