export const STATUSES = [
  'held',
  'accepted',
  'processing',
  'unknown',
  'confirmed',
  'completed',
  'failed',
  'canceled',
] as const;
export type Status = (typeof STATUSES)[number];

/** The only ways in which a status changes. */
export const TRANSITIONS: Record<Status, readonly Status[]> = {
  held: ['accepted', 'canceled'],
  accepted: ['processing', 'canceled', 'failed'],
  processing: ['confirmed', 'unknown', 'failed', 'canceled'],
  unknown: ['processing', 'confirmed', 'failed', 'canceled'],
  confirmed: ['completed', 'processing', 'unknown', 'failed'],
  completed: [],
  failed: [],
  canceled: [],
};

export const OPEN_STATUSES = STATUSES.filter((status) => !isFinal(status));

export interface Transition {
  from: Status;
  to: Status;
}

export function isFinal(status: Status): boolean {
  return TRANSITIONS[status].length === 0;
}

/** The amount did not move, and never will. */
export function isVoid(status: Status): boolean {
  return status === 'failed' || status === 'canceled';
}

/** The shortest way through the table. One answer can take an operation past several statuses. */
export function transitionsBetween(start: Status, goal: Status): Transition[] {
  const ways = new Map<Status, Transition[]>([[start, []]]);
  for (const [from, way] of ways) {
    if (from === goal) return way;
    for (const to of TRANSITIONS[from]) {
      if (!ways.has(to)) ways.set(to, [...way, { from, to }]);
    }
  }
  throw new Error(`No transition leads from ${start} to ${goal}.`);
}
