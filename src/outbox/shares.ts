/** Bounds a process's memory, whatever the backlog. */
export const MAX_RUNNING = 4_096;
const MAX_JOBS_A_TAKE = 256;

/** How many jobs are under way. */
export interface Load {
  total: number;
  byLane: ReadonlyMap<string, number>;
}

/**
 * How many more jobs a lane may start. It may never run more than there are free places, so however
 * many lanes hang, some places are left for the others.
 */
export function roomIn(
  lane: string,
  load: Load,
  limit: number,
  free = MAX_RUNNING - load.total,
): number {
  return Math.min(free, limit) - (load.byLane.get(lane) ?? 0);
}

/** How many jobs to take from each lane, given in the order of their turns. */
export function shares(
  lanes: ReadonlySet<string>,
  load: Load,
  limitOf: (lane: string) => number,
): Map<string, number> {
  const wanted = new Map<string, number>();
  const evenShare = Math.ceil(MAX_JOBS_A_TAKE / lanes.size);
  let free = MAX_RUNNING - load.total;
  for (const lane of lanes) {
    const share = Math.min(evenShare, roomIn(lane, load, limitOf(lane), free));
    if (share <= 0) continue;
    wanted.set(lane, share);
    free -= share;
    if (wanted.size === MAX_JOBS_A_TAKE) break;
  }
  return wanted;
}
