import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Batcher } from '../batcher.js';
import { batchStatement, type BatchResult } from './batch-statement.js';
import { Database } from './database.js';
import { asRefusal, Locked, Overloaded } from './errors.js';
import { Pipeline } from './pipeline.js';
import { Pipelining } from './pipelining.js';
import type { Change, Write, WriteKind } from './write.js';

/** A batch gives up on a lock this soon, so that one member's wait is not its neighbours'. */
const LOCK_TIMEOUT_MS = 100;
/** How long a change keeps trying for a lock. It holds no connection between tries. */
export const LOCK_PATIENCE_MS = 5_000;

const TURN_PATIENCE_MS = 20_000;

/** Requests and background work batch apart, so that neither queues behind the other. */
type Traffic = 'requests' | 'work';

/** False when the change's gate turned it away, and nothing of it was stored. */
type Admitted = boolean;

type Listener<Row, Report> = (row: Row, reports: Report[]) => void;

/** Thrown to end a transaction without committing it. */
class RollBack extends Error {
  constructor(readonly admitted: Admitted) {
    super();
  }
}

/**
 * Commits changes. Concurrent ones share a statement and a commit. When PostgreSQL refuses a batch,
 * its halves go again apart until the cause stands alone, so no change fails for its neighbour.
 * A batch whose fate is unknown is never repeated: every member gets the error.
 */
@Injectable()
export class Committer {
  private readonly batchers: Record<Traffic, Batcher<Change, Admitted>>;
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly listeners = new Map<Write['kind'], Listener<object, unknown>[]>();

  constructor(
    private readonly database: Database,
    private readonly pipelining: Pipelining,
  ) {
    this.batchers = { requests: this.batcherFor('requests'), work: this.batcherFor('work') };
  }

  /** Throws `Stale`, `Violation` or `Locked` when it is certain that nothing was stored. */
  async commit(change: Change, traffic: Traffic = 'work'): Promise<Admitted> {
    const admitted = await this.batchers[traffic].submit(change);
    if (admitted) this.announce(change);
    return admitted;
  }

  /**
   * Commits, in a transaction of its own, whatever `work` does and the change that it returns. This
   * is for work that must lock or read before it can decide. Callers that name the same `lock`
   * queue here, so that they do not each hold a connection to wait for it.
   */
  commitAfter(work: (manager: EntityManager) => Promise<Change>, lock?: string): Promise<Admitted> {
    if (lock === undefined) return this.transact(work);
    const giveUpAt = Date.now() + TURN_PATIENCE_MS;
    const result = (this.turns.get(lock) ?? Promise.resolve()).then(() => {
      if (Date.now() > giveUpAt) throw new Overloaded();
      return this.transact(work);
    });
    this.turns.set(
      lock,
      result.catch(() => undefined),
    );
    return result;
  }

  private async transact(work: (manager: EntityManager) => Promise<Change>): Promise<Admitted> {
    try {
      const change = await this.database.transaction(async (manager) => {
        const writes = await work(manager);
        const [admitted] = await this.execute([writes], LOCK_PATIENCE_MS, manager);
        if (!admitted) throw new RollBack(false);
        return writes;
      });
      this.announce(change);
      return true;
    } catch (error) {
      if (error instanceof RollBack) return false;
      throw asRefusal(error) ?? error;
    }
  }

  /** Writes ahead inside a `commitAfter`, for more rows than one statement should carry. */
  async writeIn(manager: EntityManager, rows: Change): Promise<void> {
    await this.execute([rows], LOCK_PATIENCE_MS, manager);
  }

  /** Says whether a change would be admitted, after waiting as it would. Nothing is stored. */
  async rehearse(change: Change): Promise<Admitted> {
    const giveUpAt = Date.now() + LOCK_PATIENCE_MS;
    for (;;) {
      try {
        return await this.database.transaction(async (manager) => {
          const [admitted] = await this.execute([change], LOCK_TIMEOUT_MS, manager);
          throw new RollBack(admitted === true);
        });
      } catch (error) {
        if (error instanceof RollBack) return error.admitted;
        await pauseIfLocked(asRefusal(error) ?? error, giveUpAt);
      }
    }
  }

  /** Calls `listener` for each row of a kind that this process commits. It is only ever a hint. */
  afterCommit<Row extends object, Report>(
    kind: WriteKind<Row, Report>,
    listener: Listener<Row, Report>,
  ): void {
    const others = this.listeners.get(kind) ?? [];
    this.listeners.set(kind, [...others, listener as Listener<object, unknown>]);
  }

  private announce(change: Change): void {
    for (const { kind, row, reports } of change) {
      const listeners = this.listeners.get(kind);
      if (listeners) for (const listener of listeners) listener(row, reports ?? []);
    }
  }

  private batcherFor(traffic: Traffic): Batcher<Change, Admitted> {
    const pipeline = this.database.pipeline();
    return new Batcher(async (changes) => {
      const startedAt = performance.now();
      const via = this.pipelining.pays ? pipeline : undefined;
      const results = await this.commitTogether(changes, via);
      // Work may match no row. Only a request that got in has surely waited for the disk.
      const gotIn = (change: Change, member: number) =>
        change.length > 0 && results[member] === true;
      if (traffic === 'requests' && changes.some(gotIn)) this.pipelining.noteCommit(startedAt);
      return results;
    });
  }

  /** What goes again may wait for locks, and so stays out of the pipeline. */
  private async commitTogether(
    changes: Change[],
    via?: Pipeline,
    giveUpAt = Date.now() + LOCK_PATIENCE_MS,
  ): Promise<(Admitted | Promise<Admitted>)[]> {
    try {
      return await this.execute(changes, LOCK_TIMEOUT_MS, via);
    } catch (error) {
      const refusal = asRefusal(error);
      if (!refusal) throw error;
      if (changes.length > 1) {
        const middle = changes.length >> 1;
        return [changes.slice(0, middle), changes.slice(middle)].flatMap((half) =>
          eachOf(half, this.commitTogether(half, undefined, giveUpAt)),
        );
      }
      const paused = pauseIfLocked(refusal, giveUpAt);
      return eachOf(
        changes,
        paused.then(() => this.commitTogether(changes, undefined, giveUpAt)),
      );
    }
  }

  private async execute(
    changes: Change[],
    lockTimeoutMs: number,
    via?: EntityManager | Pipeline,
  ): Promise<Admitted[]> {
    if (changes.every((change) => change.length === 0)) return changes.map(() => true);
    const { statement, values, reporters } = batchStatement(changes, lockTimeoutMs);
    const [result] = await (via instanceof Pipeline
      ? via.query<BatchResult>(statement, values)
      : this.database.query<BatchResult>(statement, values, via));
    reporters.forEach((writes, reporter) => {
      const reports = writes.map((write): unknown[] => (write.reports = []));
      for (const [place, report] of result?.reports?.[reporter] ?? []) reports[place]?.push(report);
    });
    const turnedAway = new Set(result?.turnedAway);
    return changes.map((_change, member) => !turnedAway.has(member));
  }
}

function eachOf(
  changes: Change[],
  results: Promise<(Admitted | Promise<Admitted>)[]>,
): Promise<Admitted>[] {
  return changes.map(async (_change, member) => (await (await results)[member]) === true);
}

/** Waits before another try at a lock. Throws any other error, and this one when time is up. */
async function pauseIfLocked(error: unknown, giveUpAt: number): Promise<void> {
  if (!(error instanceof Locked) || Date.now() >= giveUpAt) throw error;
  await sleep(LOCK_TIMEOUT_MS);
}
