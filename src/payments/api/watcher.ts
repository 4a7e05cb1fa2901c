import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import type { Operation } from '../operation.entity.js';
import { updateOperation } from '../store/operation-writes.js';

const POLL_MS = 50;
/** Beyond this many, a request is answered at once with the state as it is. */
const MAX_WATCHED = 10_000;

interface Watch {
  latest: Operation;
  listeners: Set<() => void>;
}

/**
 * Lets requests wait for an operation to change, holding no connection. This process's own commits
 * are heard at once, and one query for all who wait finds those of other processes.
 */
@Injectable()
export class Watcher implements OnApplicationBootstrap {
  private readonly watches = new Map<string, Watch>();

  constructor(
    private readonly committer: Committer,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
  ) {}

  onApplicationBootstrap(): void {
    this.committer.afterCommit(updateOperation, (operation) => {
      this.learn(operation);
    });
    this.lifecycle.repeat('watching operations', POLL_MS, () => this.poll());
  }

  /** The operation once `isReady`, or as it is when the time is up or the process is stopping. */
  until(
    operation: Operation,
    isReady: (operation: Operation) => boolean,
    waitMs: number,
  ): Promise<Operation> {
    const { stopping } = this.lifecycle;
    if (
      waitMs === 0 ||
      isReady(operation) ||
      stopping.aborted ||
      this.watches.size >= MAX_WATCHED
    ) {
      return Promise.resolve(operation);
    }
    this.learn(operation);
    const watch = this.watches.get(operation.id) ?? { latest: operation, listeners: new Set() };

    return new Promise((resolve) => {
      const answer = () => {
        clearTimeout(timer);
        stopping.removeEventListener('abort', answer);
        watch.listeners.delete(listener);
        if (watch.listeners.size === 0) this.watches.delete(operation.id);
        resolve(watch.latest);
      };
      const listener = () => {
        if (isReady(watch.latest)) answer();
      };
      const timer = setTimeout(answer, waitMs);
      stopping.addEventListener('abort', answer);
      watch.listeners.add(listener);
      this.watches.set(operation.id, watch);
      listener();
    });
  }

  private learn(operation: Operation): void {
    const watch = this.watches.get(operation.id);
    if (!watch || operation.version <= watch.latest.version) return;
    watch.latest = operation;
    for (const listener of watch.listeners) listener();
  }

  private async poll(): Promise<void> {
    if (this.watches.size === 0) return;
    const known = [...this.watches.values()].map(({ latest }) => latest);
    const changed = await this.database.query<Operation>(
      `SELECT o.* FROM unnest($1::text[], $2::text[], $3::int[]) known(id, merchant_id, version)
       JOIN operations o USING (id, merchant_id) WHERE o.version > known.version`,
      [
        known.map(({ id }) => id),
        known.map(({ merchantId }) => merchantId),
        known.map(({ version }) => version),
      ],
    );
    for (const operation of changed) this.learn(operation);
  }
}
