/** Ledger indexes, both ends included. It is empty when `last` is below `first`. */
export interface Range {
  first: number;
  last: number;
}

/** Reads a server's `complete_ledgers`, such as "5-9,12,20-31". What cannot be read is not held. */
export function readRanges(text: unknown): Range[] {
  const parts = typeof text === 'string' ? text.split(',') : [];
  return merged(
    parts.flatMap((part) => {
      const [, first, last = first] = /^(\d{1,10})(?:-(\d{1,10}))?$/.exec(part.trim()) ?? [];
      return first ? [{ first: Number(first), last: Number(last) }] : [];
    }),
  );
}

/** The same ledgers in the fewest ranges, in order. */
export function merged(ranges: readonly Range[]): Range[] {
  const result: Range[] = [];
  for (const { first, last } of ranges.toSorted((a, b) => a.first - b.first)) {
    if (last < first) continue;
    const previous = result.at(-1);
    if (previous && first <= previous.last + 1) previous.last = Math.max(previous.last, last);
    else result.push({ first, last });
  }
  return result;
}

/** The parts of `wanted` that are in none of `ranges`. */
export function gapsIn(wanted: Range, ranges: readonly Range[]): Range[] {
  const gaps: Range[] = [];
  let next = wanted.first;
  for (const { first, last } of merged(ranges)) {
    gaps.push({ first: next, last: Math.min(first - 1, wanted.last) });
    next = Math.max(next, last + 1);
  }
  return merged([...gaps, { first: next, last: wanted.last }]);
}
