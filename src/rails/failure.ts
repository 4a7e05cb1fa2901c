/** Why an operation failed. Every rail maps its provider's codes to this one list. */
export const FAILURE_CODES = [
  'declined',
  'insufficient_funds',
  'card_expired',
  'invalid_source',
  'suspected_fraud',
  'authentication_required',
  'provider_limit',
  'invalid_amount',
  'invalid_destination',
  'not_refundable',
  'already_used',
  'expired',
  'reverted',
  'rejected_by_provider',
  'canceled_at_provider',
  'provider_unavailable',
  'deadline_exceeded',
  'resolved_by_operator',
] as const;
export type FailureCode = (typeof FAILURE_CODES)[number];

export interface Failure {
  code: FailureCode;
  detail: string;
  providerCode?: string;
}
