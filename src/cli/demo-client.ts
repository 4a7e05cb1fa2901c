import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { StartupError } from '../platform/startup-error.js';

const PATIENCE_MS = 60_000;
const POLL_MS = 100;

export interface Thing {
  id: string;
  status: string;
}

/** Calls a `dev` server or its sandbox with one key, as any outside program would. */
export class DemoClient {
  constructor(
    private readonly url: string,
    private readonly key: string,
  ) {}

  async call<Answer = Thing>(method: string, path: string, body?: object): Promise<Answer> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.key}`,
        'content-type': 'application/json',
        'idempotency-key': randomUUID(),
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch(() => {
      throw new StartupError(`Nothing answers at ${this.url}. Start payonce dev first.`);
    });
    const text = await response.text();
    if (!response.ok) throw new StartupError(`${method} ${path} gave ${response.status}: ${text}`);
    return JSON.parse(text || '{}') as Answer;
  }

  post(path: string, body: object = {}): Promise<Thing> {
    return this.call('POST', path, body);
  }

  /** Reads `path` until what is there passes `test`. */
  async until<Answer = Thing>(path: string, test: (answer: Answer) => boolean): Promise<Answer> {
    const giveUpAt = Date.now() + PATIENCE_MS;
    while (Date.now() < giveUpAt) {
      const answer = await this.call<Answer>('GET', path);
      if (test(answer)) return answer;
      await sleep(POLL_MS);
    }
    throw new StartupError(`${path} did not get as far as expected within a minute.`);
  }
}
