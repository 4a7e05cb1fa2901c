export interface RetryPolicy {
  /** The most requests that one call makes. */
  maxTries: number;
  /** The longest that one call takes, pauses included. */
  budgetMs: number;
  /** The longest that one try takes, up to the last byte of its answer. */
  timeoutMs: number;
  /** The longest first pause. Each later one may be twice as long, up to `maxPauseMs`. */
  firstPauseMs: number;
  maxPauseMs: number;
}

const DEFAULTS: RetryPolicy = {
  // Their pauses add up to about half a minute, which outlasts a restart or a failover.
  maxTries: 10,
  budgetMs: 60_000,
  // Past the 5 s for which the server holds a duplicate, and the 5 s that it may queue a request.
  timeoutMs: 15_000,
  firstPauseMs: 250,
  maxPauseMs: 8_000,
};

/** A week. A timer that is set beyond 24 days fires at once. */
const MAX_SETTING = 604_800_000;

/** The defaults, with each layer's settings over those before it. */
export function retryPolicy(...layers: (Partial<RetryPolicy> | undefined)[]): RetryPolicy {
  const policy = { ...DEFAULTS };
  for (const [name, value] of layers.flatMap((layer) => Object.entries<unknown>(layer ?? {}))) {
    if (!(name in DEFAULTS)) {
      throw new TypeError(`retry takes ${Object.keys(DEFAULTS).join(', ')}, not ${name}.`);
    }
    if (value !== undefined) policy[name as keyof RetryPolicy] = setting(`retry.${name}`, value);
  }
  return policy;
}

export function setting(name: string, value: unknown): number {
  if (typeof value === 'number' && value >= 1 && value <= MAX_SETTING) return value;
  throw new TypeError(`${name} must be a number from 1 to ${MAX_SETTING}.`);
}

/** The jitter comes on top of `Retry-After`, or all who were turned away would return together. */
export function pauseAfter(
  tries: number,
  response: Response | undefined,
  { firstPauseMs, maxPauseMs }: RetryPolicy,
  random: number,
): number {
  const ceiling = Math.min(maxPauseMs, firstPauseMs * 2 ** (tries - 1));
  return askedPauseMs(response) + ceiling * (0.5 + random / 2);
}

/** `Retry-After` is a number of seconds or a date. */
export function askedPauseMs(response: Response | undefined): number {
  const asked = response?.headers.get('retry-after') ?? '';
  const ms = /^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return ms > 0 ? Math.min(ms, MAX_SETTING) : 0;
}

/** Resolves when the time is up or the signal has fired. */
export function pause(ms: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener('abort', end);
  });
}
