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

/** Starts the four on empty tables, warms them up, and times them as they accept. */
async function compareAccepting(stage, merchants) {
  const payonce = await start.payonceAccepting(stage, merchants);
  const servers = { payonce };
  for (const name of ['textbook', 'libraries', 'empty']) {
    servers[name] = await start.peer(stage, name, payonce.keys);
  }
  const measure = (server) => accepting(server, { seconds, merchants });
  for (const server of Object.values(servers)) await measure(server);
  await compare(`Accepting, merchants: ${merchants}`, servers, rounds, measure);
  return servers;
}

async function compareOneMerchant(stage) {
  const servers = await compareAccepting(stage, 1);
  await compare('One request alone', servers, rounds, async (server) => {
    const { p50, p99 } = await accepting(server, { seconds: seconds / 2, connections: 1 });
    return { p50, p99 };
  });
  for (const server of Object.values(servers)) await beforeReplays(server);
  await compare('Replays', servers, rounds, (server) => replaying(server, { seconds }));
}

async function compareSending(stage) {
  const payonce = await start.payonceSending(stage);
  const libraries = await start.librariesSending(stage, payonce.keys);
  const servers = { payonce, libraries };
  for (const server of Object.values(servers)) await endToEnd(server, { seconds });

  const cases = {
    payonce: [payonce, 0],
    'payonce, provider takes 500 ms': [payonce, 500],
    libraries: [libraries, 0],
    'libraries, provider takes 500 ms': [libraries, 500],
  };
  await compare('End to end', cases, rounds, ([server, providerMs]) =>
    endToEnd(server, { seconds, providerMs }),
  );
  await compare('Request to webhook, idle', servers, rounds, (server) =>
    idleToWebhook(server, { seconds }),
  );
}

start.buildPeers();
if (options.only !== 'sending') {
  await Stage.run(compareOneMerchant);
  await Stage.run((stage) => compareAccepting(stage, 1_000));
}
if (options.only !== 'accepting') await Stage.run(compareSending);
process.exit();
