export const CASE_KINDS = [
  'outcome_unknown',
  'amount_mismatch',
  'approval',
  'reversal',
  'stuck',
  'delivery_failed',
  'discrepancy',
  'connection_fault',
  'dead_letter',
] as const;
export type CaseKind = (typeof CASE_KINDS)[number];
