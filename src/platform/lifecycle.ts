import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnModuleDestroy } from '@nestjs/common';
import { Log } from './log.js';

/** Tells the process that it is stopping, and runs the background loops until then. */
@Injectable()
export class Lifecycle implements OnModuleDestroy, BeforeApplicationShutdown {
  private readonly stop = new AbortController();
  private readonly loops: Promise<void>[] = [];
  readonly stopping: AbortSignal = this.stop.signal;

  constructor(private readonly log: Log) {
    setMaxListeners(0, this.stopping);
  }

  /** Runs `step` now, and again `pauseMs` after each run ends. A failure is logged, not fatal. */
  repeat(name: string, pauseMs: number, step: () => Promise<void>): void {
    const loop = async () => {
      while (!this.stopping.aborted) {
        await step().catch((error: unknown) => {
          this.log.error(`${name} failed`, error);
        });
        await this.pause(pauseMs);
      }
    };
    this.loops.push(loop());
  }

  /** Sleeps, but not past the start of a shutdown. */
  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.stopping }).catch(() => undefined);
  }

  onModuleDestroy(): void {
    this.stop.abort();
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.loops);
  }
}
