import { StillPendingError } from './errors.js';
import { OutcomeUnknownError } from './fetch/outcome-unknown.js';
import { askedPauseMs, pause, setting } from './fetch/retry-policy.js';
import { MAX_WAIT_SECONDS, type CallOptions, type Transport } from './transport.js';
import type { FinalStatus, Operation, Status } from './types/payments.js';

const DEFAULT_TIMEOUT_MS = 120_000;
/** A server that is stopping or full answers at once, and must not be asked in a tight loop. */
const MIN_ROUND_MS = 250;

export interface WaitOptions extends CallOptions {
  /** Unless this is `final`, a `next_action` ends the wait too, since the buyer must be told of it. */
  until?: 'final' | 'final_or_action';
  /** Two minutes, unless it is given. */
  timeoutMs?: number;
}

export function isFinal(status: Status): status is FinalStatus {
  return status === 'completed' || status === 'failed' || status === 'canceled';
}

/** Reads a payment or refund until it has an outcome. An outage does not end the wait. */
export async function waitFor<Result extends Operation>(
  transport: Transport,
  path: string,
  { until, timeoutMs = DEFAULT_TIMEOUT_MS, ...options }: WaitOptions = {},
): Promise<Result> {
  const giveUpAt = performance.now() + setting('timeoutMs', timeoutMs);
  const leftMs = () => Math.max(1, giveUpAt - performance.now());
  let latest: Result | undefined;
  let outage: OutcomeUnknownError | undefined;

  do {
    const nextRoundAt = performance.now() + MIN_ROUND_MS;
    const waitSeconds = Math.min(MAX_WAIT_SECONDS, Math.floor(leftMs() / 1000));
    // The server would answer at once for as long as the action is outstanding.
    const query = { after_version: latest?.next_action ? latest.version : undefined };
    // The transport adds the wait to the budget. One round may overrun, so that it can be answered.
    const retry = { ...options.retry, budgetMs: Math.max(1000, leftMs() - waitSeconds * 1000) };
    try {
      latest = await transport.json<Result>('GET', path, { ...options, query, waitSeconds, retry });
      const needsBuyer = latest.next_action !== null && latest.cancel_requested_at === null;
      if (isFinal(latest.status) || (needsBuyer && until !== 'final')) return latest;
    } catch (error) {
      if (!(error instanceof OutcomeUnknownError)) throw error;
      outage = error;
      await pause(Math.min(leftMs(), askedPauseMs(error.response)), options.signal);
    }
    await pause(Math.max(0, nextRoundAt - performance.now()), options.signal);
  } while (performance.now() < giveUpAt);

  throw latest ? new StillPendingError(latest) : (outage as Error);
}
