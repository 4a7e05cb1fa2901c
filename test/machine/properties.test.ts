import fc from 'fast-check';
import { nextStep } from '../../src/payments/machine/next-step.js';
import { isFinal, isVoid, TRANSITIONS } from '../../src/payments/machine/statuses.js';
import { World } from './world.js';

fc.configureGlobal({ seed: 20270102, numRuns: 2500 });

const oneOf = fc.constantFrom;
const event = (type, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});

const setUps = fc.record({
  provider: oneOf('plain', 'keyed'),
  held: oneOf(false, false, true),
  deadlineMs: oneOf(8_000, 1e9),
});
const histories = fc.array(
  fc.oneof(
    event(
      'work',
      {
        request: oneOf('arrives', 'lost', 'delayed'),
        result: oneOf('completed', 'pending', 'declined', 'busy', 'rejected'),
        answer: oneOf('heard', 'heard', 'heard', 'lost', 'worker dies', 'no look-up'),
      },
      14,
    ),
    event('wait', { ms: oneOf(1, 2_000, 5_000, 5_001, 70_000) }, 7),
    event('delayed request arrives', {}, 3),
    event('provider decides', { status: oneOf('completed', 'declined') }),
    event('careless operator', { outcome: oneOf('completed', 'failed') }),
    ...['cancel', 'approve', 'approve', 'pause', 'backup', 'restore'].map((type) => event(type)),
  ),
  { minLength: 5, maxLength: 60, size: 'max' },
);

/** Checks `holds` after every event of every history, and once every stray request has arrived. */
function always(holds) {
  fc.assert(
    fc.property(setUps, histories, (setUp, history) => {
      const world = new World(setUp);
      const strays = Array(history.length).fill({ type: 'delayed request arrives' });
      return [...history, ...strays].every(
        (each) => (world.happen(each), holds(world, world.state.operation)),
      );
    }),
  );
}

test('the provider never holds two transfers', () => {
  always((world) => world.transfers.length <= 1);
});

test('failed and canceled mean that the amount did not move, and never will', () => {
  always((world, { status }) => !isVoid(status) || world.effects.length === 0);
});

test('completed means that it moved', () => {
  always((world, { status }) => status !== 'completed' || world.effects[0]?.status === 'completed');
});

test('a status changes only through the table, under a new version, and open work is never dropped', () => {
  always(({ decisions }) =>
    decisions.splice(0).every(({ before, operation, transitions, started, waitMs }) => {
      const statuses = [before.status, ...transitions.map(({ to }) => to)];
      return (
        transitions.every(({ to }, index) => TRANSITIONS[statuses[index]].includes(to)) &&
        statuses.at(-1) === operation.status &&
        (operation.version > before.version || (transitions.length === 0 && !started)) &&
        (isFinal(operation.status) || waitMs !== null)
      );
    }),
  );
});

test('nothing is sent without approval, while paused, or for the first time after its deadline', () => {
  always((world, { status, deadline }) => {
    if (nextStep(world.state, world.context).purpose !== 'execute') return true;
    const isFirst = world.state.attempts.every(({ voidedAt }) => voidedAt);
    return (
      world.approved &&
      status !== 'held' &&
      !world.paused &&
      !(isFirst && world.now >= deadline.getTime())
    );
  });
});

test.each(['heard', 'lost'])(
  'left alone, with answers %s, it ends in a final status or a case',
  (answer) => {
    fc.assert(
      fc.property(setUps, histories, (setUp, history) => {
        const world = new World(setUp);
        for (const each of history) world.happen(each);
        world.paused = false;
        for (let turn = 0; turn < 40; turn += 1) {
          world.happen({ type: 'work', request: 'arrives', result: 'completed', answer });
          world.happen({ type: 'provider decides', status: 'completed' });
          world.now += 600_000;
        }
        const { status, progress } = world.state.operation;
        return (
          isFinal(status) ||
          status === 'held' ||
          (progress.concern !== undefined && (answer === 'lost' || world.keyed))
        );
      }),
      { numRuns: 500 },
    );
  },
);

test('whatever a rail says, in any order, nothing is sent without proof and nothing fails without its word', () => {
  const money = oneOf({ amount: 1000n, currency: 'USD' }, { amount: 1n, currency: 'USD' });
  const kinds = [
    'pending',
    'confirmed',
    'completed',
    'declined',
    'absent',
    'repeatable',
    'unclear',
    'unknowable',
    'refused',
  ];
  const observations = fc.record({
    kind: oneOf(...kinds),
    money,
    asOf: fc.integer({ min: 990_000, max: 1_010_000 }),
  });
  fc.assert(
    fc.property(fc.array(observations, { maxLength: 30 }), (list) => {
      const world = new World({ provider: 'plain', deadlineMs: 1e9 });
      world.work({ request: 'lost', answer: 'worker dies' });
      const [{ plan }] = world.state.attempts;
      let [shown, proved, declined] = [false, false, false];
      for (const observation of list) {
        if (nextStep(world.state, world.context).kind !== 'look_up') break;
        world.hear({ ...observation, reason: 'Why.', failure: { detail: 'Why.' } }, 'look_up');
        shown ||= kinds.slice(0, 4).includes(observation.kind);
        proved ||= !shown && observation.kind === 'absent' && observation.asOf > plan.expiry;
        declined ||= observation.kind === 'declined';
        world.now += 100_000;
        if (nextStep(world.state, world.context).kind === 'attempt' && !proved) return false;
        if (isVoid(world.state.operation.status) && !declined) return false;
      }
      return true;
    }),
  );
});
