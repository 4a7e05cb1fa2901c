import { setTimeout as sleep } from 'node:timers/promises';
import { MEMBERS } from './fleet.js';

/** Up to longer than a lease, so that a paused worker wakes to find its work taken over. */
const PAUSE_MS = [1_000, 9_000];

async function pause(pid, ms) {
  process.kill(pid, 'SIGSTOP');
  await sleep(ms);
  process.kill(pid, 'SIGCONT');
}

async function outage(party, ms) {
  party.isDown = true;
  await sleep(ms);
  party.isDown = false;
}

/** Each fault is `[what it hits, what it does, how]`, and ends by putting things right. */
function catalogue({ fleet, provider, receiver }, { between }) {
  const { stage, members, proxy } = fleet;
  return [
    ...MEMBERS.flatMap((name) => [
      [
        name,
        'kill -9',
        () =>
          members
            .get(name)
            .stop('SIGKILL')
            .then(() => fleet.startMember(name)),
      ],
      [name, 'pause', () => pause(members.get(name).pid, between(...PAUSE_MS))],
    ]),
    [
      'PostgreSQL',
      'crash',
      () =>
        stage.cluster
          .stop('immediate')
          .then(() => stage.cluster.start({ port: new URL(stage.url).port })),
    ],
    ['commits', 'cut', async () => (proxy.cutsLeft += between(3, 10))],
    [
      'Redis',
      'kill -9',
      () =>
        fleet.redis
          .stop('SIGKILL')
          .then(() => sleep(between(0, 3_000)))
          .then(() => fleet.startRedis()),
    ],
    ['Redis', 'pause', () => pause(fleet.redis.pid, between(500, 4_000))],
    ['provider', 'outage', () => outage(provider, between(200, 1_500))],
    ['receiver', 'outage', () => outage(receiver, between(500, 3_000))],
  ];
}

/**
 * Spreads `count` faults over the run, by `progress()` from 0 to 1. It goes through the whole catalogue
 * in a seeded order before any fault comes again. Faults overlap, unless they hit the same thing.
 */
export async function injectFaults(world, dice, { count, progress, onFault }) {
  const recovering = new Map();
  const deck = [];
  for (let done = 0; done < count; done += 1) {
    while (progress() < done / count) await sleep(20);
    if (deck.length === 0) deck.push(...dice.shuffled(catalogue(world, dice)));
    const [target, action, inflict] = deck.pop();
    await recovering.get(target);
    onFault(`${target.split(' ')[0]}: ${action}`);
    recovering.set(target, inflict());
  }
  await Promise.all(recovering.values());
}
