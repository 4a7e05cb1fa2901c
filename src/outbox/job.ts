/** Names a piece of work. There is at most one outbox row for it. */
export interface Work {
  id: string;
  merchantId: string;
  /** `topic/key`. The topic picks the consumer, and each lane has a concurrency cap of its own. */
  lane: string;
  payload?: object | null;
}

/** Work that this process has leased. */
export interface Job extends Work {
  lease: string;
  /** How many times in a row its consumer has thrown. */
  failures: number;
  /** What its maker had in hand, if this process has only just stored it. It spares a read. */
  known?: object;
}

export interface Consumer {
  readonly topic: string;
  /** How many jobs of one lane this process may run at once. */
  laneLimit(key: string): number;
  /** Commits `finish(job)` or `postpone(job)` with its effect. If it throws, the job comes again. */
  handle(job: Job): Promise<void>;
  /** The payment that a job is about, for the case that is opened when it keeps failing. */
  paymentOf?(job: Job): Promise<string | null>;
}

export function laneOf(topic: string, key: string): string {
  return `${topic}/${key}`;
}

export function partsOf(lane: string): { topic: string; key: string } {
  const slash = lane.indexOf('/');
  return { topic: lane.slice(0, slash), key: lane.slice(slash + 1) };
}
