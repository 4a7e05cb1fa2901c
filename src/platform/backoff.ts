/**
 * The wait that follows one of `lastMs` (none for the first): 1.6 to 2 times as long, with jitter so
 * that work which failed together does not come back together.
 */
export function nextWaitMs(
  lastMs: number | undefined,
  { baseMs, capMs }: { baseMs: number; capMs: number },
  random: () => number,
): number {
  const ceiling = Math.min(capMs, lastMs === undefined ? baseMs : lastMs * 2);
  return Math.ceil(ceiling * (0.8 + 0.2 * random()));
}
