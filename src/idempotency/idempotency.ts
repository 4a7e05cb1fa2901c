import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Committer, LOCK_PATIENCE_MS } from '../platform/database/committer.js';
import { Locked, Stale, Violation } from '../platform/database/errors.js';
import type { Change } from '../platform/database/write.js';
import { Problem } from '../platform/http/problem.js';
import type { Outcome, Plan } from './idempotent-route.js';
import { KeyStore, type KeyRecord, type KeyScope } from './key-store.js';
import { ReplayCache } from './replay-cache.js';

export interface Intent {
  /** Absent when the request came without a key. */
  scope: KeyScope | undefined;
  requestId: string;
  fingerprint: string;
  status: number;
  /** Applies the route's rules, and throws a `Problem` to refuse. */
  plan: () => Promise<Plan>;
  /** Whatever else must commit with an outcome. */
  extraWrites: (outcome: Outcome) => Change;
}

/** Is told the first request's record, or nothing if it failed. */
type Duplicate = (record: KeyRecord | undefined) => void;

/** About how many requests the share of replays is averaged over. */
const RECENT_REQUESTS = 64;
/** A read costs about a quarter of a claim, so above this share of replays it pays to read first. */
const WORTH_READING_FIRST = 0.25;

/** Carries out an intent at most once for its key, and gives the record of the request that did. */
@Injectable()
export class Idempotency {
  /**
   * Duplicates within this process queue behind the first, and leave the database alone. It holds no
   * records, since a busy Map's outgrown tables keep their values until a full garbage collection.
   */
  private readonly inFlight = new Map<string, Duplicate[]>();

  /** The share of recent keys that had been used before. */
  private replayShare = 0;

  constructor(
    private readonly cache: ReplayCache,
    private readonly committer: Committer,
    private readonly keys: KeyStore,
  ) {}

  async once(intent: Intent): Promise<KeyRecord> {
    const record = await this.resolve(intent);
    const isReplay = record.requestId !== intent.requestId;
    this.replayShare += (Number(isReplay) - this.replayShare) / RECENT_REQUESTS;
    if (record.fingerprint !== intent.fingerprint) {
      const detail =
        'This key was first used for a different request. A new intent needs a new key.';
      throw new Problem(422, 'idempotency_key_reused', detail, {
        members: { resource_id: record.resourceId },
      });
    }
    return record;
  }

  private async resolve(intent: Intent): Promise<KeyRecord> {
    const giveUpAt = Date.now() + LOCK_PATIENCE_MS;
    if (!intent.scope) return this.carryOut(intent, giveUpAt);

    const name = `${intent.scope.ownerId} ${intent.scope.operation} ${intent.scope.key}`;
    for (let line; (line = this.inFlight.get(name));) {
      const first = await waitIn(line, giveUpAt);
      if (first) return first;
    }
    const duplicates: Duplicate[] = [];
    let record: KeyRecord | undefined;
    this.inFlight.set(name, duplicates);
    try {
      const carryOut = () => this.carryOut(intent, giveUpAt);
      return (record = await this.cache.through(name, intent.requestId, carryOut));
    } finally {
      this.inFlight.delete(name);
      for (const tell of duplicates) tell(record);
    }
  }

  private async carryOut(intent: Intent, giveUpAt: number): Promise<KeyRecord> {
    if (intent.scope && this.replayShare > WORTH_READING_FIRST) {
      const first = await this.keys.find(intent.scope);
      if (first) return first;
    }
    for (let round = 0; ; round += 1) {
      try {
        return await this.claim(intent);
      } catch (error) {
        if (error instanceof Problem && error.status < 500) return this.refuse(intent, error);
        if (!(error instanceof Stale || error instanceof Locked)) throw error;
        if (Date.now() >= giveUpAt) throw inProgress();
        await sleep(Math.random() * round * 10);
      }
    }
  }

  /** Commits the plan with its key. If the key is taken, gives the record of whoever took it. */
  private async claim(intent: Intent): Promise<KeyRecord> {
    const plan = await intent.plan();
    const made: { outcome?: Outcome; record?: KeyRecord } = {};
    const changeFor = (outcome: Outcome): Change => {
      made.outcome = outcome;
      made.record = recordOf(intent, outcome);
      const key = intent.scope ? [this.keys.claim(intent.scope, made.record)] : [];
      return key.concat(outcome.writes ?? [], intent.extraWrites(outcome));
    };

    let admitted: boolean;
    try {
      admitted =
        typeof plan === 'function'
          ? await this.committer.commitAfter(async (manager) => changeFor(await plan(manager)))
          : await this.committer.commit(changeFor(plan), 'requests');
    } catch (error) {
      if (!(error instanceof Violation) || !made.outcome?.explain) throw error;
      await made.outcome.explain(error.constraint);
      throw new Stale(error.message);
    }

    if (!admitted || !made.record) return this.firstRecord(intent);
    if (made.outcome?.afterCommit) await made.outcome.afterCommit();
    return made.record;
  }

  /**
   * A refusal stands only if the key is free, since the same request may have been accepted under
   * yesterday's rules. Claiming the key and rolling back also waits for a first request that is
   * still committing, which a read would miss.
   */
  private async refuse(intent: Intent, refusal: Problem): Promise<KeyRecord> {
    if (!intent.scope) throw refusal;
    const probe = this.keys.claim(intent.scope, recordOf(intent, { resourceId: '', body: {} }));
    const free = await this.committer.rehearse([probe]).catch((error: unknown) => {
      throw error instanceof Locked ? inProgress() : error;
    });
    if (free) throw refusal;
    return this.firstRecord(intent);
  }

  private async firstRecord({ scope }: Intent): Promise<KeyRecord> {
    const record = scope && (await this.keys.find(scope));
    if (!record) throw Problem.unavailable('database_unavailable', 'The key could not be read.');
    return record;
  }
}

function recordOf({ requestId, fingerprint, status }: Intent, outcome: Outcome): KeyRecord {
  const { resourceId, location = null, secret: sealed = false, body } = outcome;
  return {
    requestId,
    fingerprint,
    status,
    resourceId,
    location,
    sealed,
    response: JSON.stringify(body),
  };
}

function inProgress(): Problem {
  const detail = 'An earlier request is still being stored. Try again, with the same key.';
  return new Problem(409, 'request_in_progress', detail, { retryable: true });
}

function waitIn(line: Duplicate[], giveUpAt: number): Promise<KeyRecord | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(inProgress());
    }, giveUpAt - Date.now());
    line.push((record) => {
      clearTimeout(timer);
      resolve(record);
    });
  });
}
