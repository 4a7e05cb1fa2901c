// The console's plain words for the API's names.

import type { Operation, Status } from './api/types';

/** `outcome_unknown` is "Outcome unknown". */
export function titleOf(name: string): string {
  const words = name.replaceAll('_', ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function countOf(count: number): string {
  return count.toLocaleString('en-US');
}

export function sumOf<Item>(items: Item[], valueOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}

const STATUS_MEANINGS: Record<Status, string> = {
  held: 'It is waiting for approval. Nothing has been sent.',
  accepted: 'It is stored. Nothing has been sent yet.',
  processing: 'It is on its way. The rail has not given its last word.',
  unknown: 'The money may or may not have moved. Do not pay again.',
  confirmed: 'The rail shows that the money moved, but could still take it back.',
  completed: 'The money moved.',
  failed: 'The money did not move, and never will.',
  canceled: 'It was called off. The money did not move, and never will.',
};

export const STATUSES = Object.keys(STATUS_MEANINGS) as Status[];

export function meaningOf({ status, next_action, reversals }: Operation): string {
  if (status === 'processing' && next_action) return 'It is waiting for the buyer.';
  if (reversals.length > 0) return 'The money moved, and the provider later took some or all back.';
  return STATUS_MEANINGS[status];
}

export const NEXT_STEPS: Partial<Record<string, string>> = {
  execute: 'Send it to the rail',
  abandon: 'Ask the rail to call it off',
  presumed: 'Check what was sent before the database was restored',
  look_up: 'Ask the rail what happened',
  take_turn: 'Wait for the refund ahead of it',
  expire: 'End it if it is still waiting at its deadline',
  wait: 'See whether it can be sent',
};
