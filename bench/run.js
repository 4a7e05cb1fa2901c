// Times payonce beside its peers, in alternating rounds on one PostgreSQL.
// Usage: npm run bench [-- --rounds 5 --seconds 5 --only accepting|sending]
import { parseArgs } from 'node:util';
import * as start from './support/contenders.js';
import {
  accepting,
  beforeReplays,
  endToEnd,
  idleToWebhook,
  replaying,
} from './support/measures.js';
import { compare } from './support/rounds.js';
import { Stage } from './support/stage.js';

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '3' },
    only: { type: 'string' },
  },
});
const [rounds, seconds] = [options.rounds, options.seconds].map(Number);
const MERCHANTS = 1_000;

async function compareAccepting(stage) {
  const payonce = await start.payonceAccepting(stage, MERCHANTS);
  const servers = { payonce };
  for (const name of ['textbook', 'libraries', 'empty']) {
    servers[name] = await start.peer(stage, name, payonce.keys);
  }
  for (const server of Object.values(servers)) {
    await beforeReplays(server);
    await accepting(server, { seconds, merchants: MERCHANTS });
  }
  const measures = {
    'Accepting, one merchant': (server) => accepting(server, { seconds }),
    'Accepting, 1,000 merchants': (server) => accepting(server, { seconds, merchants: MERCHANTS }),
    'One request alone': async (server) => {
      const { p50, p99 } = await accepting(server, { seconds: seconds / 2, connections: 1 });
      return { p50, p99 };
    },
    Replays: (server) => replaying(server, { seconds }),
  };
  for (const [title, measure] of Object.entries(measures)) {
    await compare(title, servers, rounds, measure);
  }
}

async function compareSending(stage) {
  const payonce = await start.payonceSending(stage);
  const servers = { payonce, libraries: await start.librariesSending(stage, payonce.keys) };
  for (const server of Object.values(servers)) await endToEnd(server, { seconds });
  const measures = {
    'End to end': (server) => endToEnd(server, { seconds }),
    'End to end, with a provider that takes 500 ms': (server) =>
      endToEnd(server, { seconds, providerMs: 500 }),
    'Request to webhook, idle': (server) => idleToWebhook(server, { seconds }),
  };
  for (const [title, measure] of Object.entries(measures)) {
    await compare(title, servers, rounds, measure);
  }
}

start.buildPeers();
if (options.only !== 'sending') await Stage.run(compareAccepting);
if (options.only !== 'accepting') await Stage.run(compareSending);
process.exit();
