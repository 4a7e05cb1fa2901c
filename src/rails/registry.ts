import type { OpenRail, Rail } from './rail.js';

/** Each rail, with its SDK, is loaded when a connection first uses it. */
const RAILS = {
  ethereum: () => import('./ethereum/ethereum-rail.js'),
  http: () => import('./http/http-rail.js'),
  toss: () => import('./toss/toss-rail.js'),
  stripe: () => import('./stripe/stripe-rail.js'),
  xrpl: () => import('./xrpl/xrpl-rail.js'),
} satisfies Record<string, () => Promise<{ open: OpenRail }>>;

export type RailName = keyof typeof RAILS;
export const RAIL_NAMES = Object.keys(RAILS) as RailName[];

/** An SDK can take seconds to load, so whoever opens a rail in a transaction calls this before it. */
export function loadRail(name: RailName): Promise<{ open: OpenRail }> {
  return RAILS[name]();
}

export async function openRail(name: RailName, settings: object): Promise<Rail> {
  const { open } = await loadRail(name);
  return open(settings);
}
