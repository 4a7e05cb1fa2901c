import { Overloaded } from './database/errors.js';

/** Large enough to spread a round trip thin, small enough that a retried batch is cheap. */
const MAX_BATCH = 256;
/** A batch this large is worth a round trip at once, so that this process and PostgreSQL overlap. */
const WORTH_SENDING = 16;
const MAX_IN_FLIGHT = 3;
/** Past either of these the database is not keeping up, and a quick refusal beats a growing queue. */
const MAX_WAITING = 5_000;
const MAX_WAIT_MS = 5_000;

interface Waiting<Item, Result> {
  item: Item;
  since: number;
  resolve: (result: Result | Promise<Result>) => void;
  reject: (error: unknown) => void;
}

/**
 * Lets concurrent callers share one round trip. While a batch is in flight the next one gathers, so
 * batches grow with load and a lone caller waits for no timer.
 *
 * `run` answers with one result for each item. A result that is a promise does not hold up the
 * next batch.
 */
export class Batcher<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private inFlight = 0;
  private isDueNow = false;
  private isDueSoon = false;

  constructor(private readonly run: (items: Item[]) => Promise<(Result | Promise<Result>)[]>) {}

  submit(item: Item): Promise<Result> {
    const since = Date.now();
    const waitedMs = since - (this.waiting[0]?.since ?? since);
    if (this.waiting.length >= MAX_WAITING || waitedMs > MAX_WAIT_MS)
      return Promise.reject(new Overloaded());
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, since, resolve, reject });
      this.schedule();
    });
  }

  private schedule(): void {
    if (this.waiting.length >= WORTH_SENDING && this.inFlight < MAX_IN_FLIGHT) {
      // Those who travel with this caller get there first, since they are already in the queue of promises.
      if (!this.isDueNow) process.nextTick(this.sendNow);
      this.isDueNow = true;
    } else if (this.waiting.length > 0 && this.inFlight === 0) {
      if (!this.isDueSoon) setImmediate(this.sendIfIdle);
      this.isDueSoon = true;
    }
  }

  private readonly sendNow = (): void => {
    this.isDueNow = false;
    while (this.waiting.length >= WORTH_SENDING && this.inFlight < MAX_IN_FLIGHT) void this.flush();
  };

  private readonly sendIfIdle = (): void => {
    this.isDueSoon = false;
    if (this.waiting.length > 0 && this.inFlight === 0) void this.flush();
  };

  private async flush(): Promise<void> {
    this.inFlight += 1;
    const batch = this.waiting.splice(0, MAX_BATCH);
    try {
      const results = await this.run(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => {
        resolve(results[index] as Result | Promise<Result>);
      });
    } catch (error) {
      for (const { reject } of batch) reject(error);
    } finally {
      this.inFlight -= 1;
      this.schedule();
    }
  }
}
