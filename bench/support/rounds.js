import { quantile } from './load.js';

/**
 * Takes one measure of each contender in turn, round after round, so that the machine's moods fall
 * on all alike. It prints the medians, and how the first contender compares with each other one.
 */
export async function compare(title, contenders, rounds, measure) {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const [name, contender] of Object.entries(contenders)) {
      runs[name].push(await measure(contender));
    }
  }
  const [first] = Object.keys(runs);
  console.log(title);
  console.table(
    Object.fromEntries(
      Object.keys(runs).map((name) => [name, summary(runs[name], first, runs[first])]),
    ),
  );
}

function summary(runs, firstName, firstRuns) {
  const figure = runs[0].rate === undefined ? 'p50' : 'rate';
  const median = (name, of = runs) =>
    quantile(
      of.map((run) => run[name]),
      0.5,
    );
  const round = (value) => (value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
  const values = runs.map((run) => round(run[figure]));
  const row = {
    'a second': round(median('rate')),
    'median ms': round(median('p50')),
    spread: `${Math.min(...values)}–${Math.max(...values)}`,
    'p99 ms': round(median('p99')),
    [`${firstName} ÷ this`]: round(median(figure, firstRuns) / median(figure)),
  };
  return Object.fromEntries(Object.entries(row).filter(([, value]) => !Number.isNaN(value)));
}
