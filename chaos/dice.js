import { createHash } from 'node:crypto';

/** Seeded choices. Each party has its own stream, so one's luck does not depend on another's pace. */
export function dice(seed, party) {
  let rolls = 0;
  const next = () =>
    createHash('md5').update(`${seed}/${party}/${rolls++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => next() < probability,
    between: (low, high) => low + Math.floor(next() * (high - low + 1)),
    pick: (choices) => choices[Math.floor(next() * choices.length)],
    shuffled: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
