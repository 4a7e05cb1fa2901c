import type { FailureCode } from '../failure.js';
import type { ConnectionFault, Refused } from '../observation.js';

/** The payout waits, for as long as its deadline allows, until the fault is mended. */
export function blocked(
  fault: ConnectionFault,
  code: FailureCode = 'provider_unavailable',
): Refused {
  return { kind: 'refused', retryable: true, failure: { code, detail: fault.detail }, fault };
}
