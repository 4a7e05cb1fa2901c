import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../../platform/config.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { JobPool } from '../job-pool.js';
import { Leases, QUEUED, type RowKey } from '../leases.js';
import { Runner } from '../runner.js';
import { MAX_RUNNING, shares } from '../shares.js';
import { WorkQueue } from './work-queue.js';

const POLL_MS = 25;
/** Few enough to spread a batch over the workers, enough that Redis is not asked for every row. */
const ROWS_A_MESSAGE = 32;

/** Both ends of the queue: the `relay` role offers due rows on it, and the `worker` role takes them. */
@Injectable()
export class QueueRelay implements OnApplicationBootstrap {
  /** Lanes with due work, in the order of their turns. */
  private readonly turns = new Set<string>();

  constructor(
    private readonly config: Config,
    private readonly leases: Leases,
    private readonly lifecycle: Lifecycle,
    private readonly pool: JobPool,
    private readonly queue: WorkQueue,
    private readonly runner: Runner,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { queueUrl, roles } = this.config;
    if (queueUrl === undefined) return;
    if (roles.includes('relay'))
      this.lifecycle.repeat('queue relay', POLL_MS, () => this.offerWhileDue());
    if (roles.includes('worker')) await this.queue.receive((rows) => this.accept(rows));
  }

  /** The leases in the outbox say what is under way, so lanes' caps hold for the whole fleet. */
  private async offerWhileDue(): Promise<void> {
    while (this.queue.isReachable && !this.lifecycle.stopping.aborted) {
      const { due, load } = await this.leases.survey();
      for (const lane of due) this.turns.add(lane);
      const wanted = shares(this.turns, load, (lane) => this.runner.laneLimit(lane));
      if (wanted.size === 0 || !(await this.queue.hasRoom())) return;

      for (const lane of wanted.keys()) this.turns.delete(lane);
      const rows = (await this.leases.take(wanted, QUEUED)).map(({ id, merchantId }) => ({
        id,
        merchantId,
      }));
      const messages: RowKey[][] = [];
      while (rows.length > 0) messages.push(rows.splice(0, ROWS_A_MESSAGE));
      await this.queue.send(messages);
    }
  }

  /** Whatever is not accepted here is offered again. */
  private async accept(rows: RowKey[]): Promise<void> {
    if (this.lifecycle.stopping.aborted || this.pool.load.total >= MAX_RUNNING) return;
    // The relay has already held each lane to its limit.
    await this.pool.admit(this.leases.accept(rows), Infinity);
  }
}
