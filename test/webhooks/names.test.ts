import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { nameResolver } from '../../src/webhooks/delivery/name-resolver.js';
import { eventually, signal } from '../support/eventually.js';

const CODES = { noError: 0, serverFailure: 2, noSuchName: 3 };
const A_RECORD = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 7];
const PRIVATE = [{ address: '127.0.0.9', family: 4 }];

/** A name server on loopback that goes by a name's first label. It holds back answers about `slow`. */
async function nameServer() {
  const socket = createSocket('udp4');
  const release = signal();
  const held = new Set();
  socket.on('message', async (query, { port, address }) => {
    const label = query.toString('latin1', 13, 13 + query[12]);
    if (label.startsWith('slow')) await (held.add(label), release.fired);
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const record = label === 'shop' && question.at(-3) === 1 ? A_RECORD : [];
    const failure = label.startsWith('slow') ? CODES.serverFailure : CODES.noSuchName;
    const flags = [0x81, 0x80 | (label === 'shop' ? CODES.noError : failure)];
    const counts = [0, 1, 0, record.length > 0 ? 1 : 0, 0, 0, 0, 0];
    const answer = [query[0], query[1], ...flags, ...counts, ...question, ...record];
    socket.send(Buffer.from(answer), port, address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return { socket, release, held, servers: [`127.0.0.1:${socket.address().port}`] };
}

let dns;
beforeEach(async () => (dns = await nameServer()));
afterEach(() => dns.socket.close());

test("names whose DNS hangs hold up no other, and never reach the system's resolver", async () => {
  const asked = [];
  const resolve = nameResolver(dns.servers, async (name) => (asked.push(name), PRIVATE));
  const slow = Array.from({ length: 8 }, (_, index) => resolve(`slow${index}.test`));
  const outcomes = Promise.allSettled(slow);
  await eventually(() => expect(dns.held.size + asked.length).toBeGreaterThanOrEqual(8));

  expect(await resolve('shop.test')).toEqual([{ address: '127.0.0.7', family: 4 }]);
  expect(await resolve('internal.test')).toEqual(PRIVATE);
  dns.release.fire();
  expect((await outcomes).map(({ status }) => status)).toEqual(Array(8).fill('rejected'));
  expect(asked).toEqual(['internal.test']);
});

test("names that DNS lacks take only one of the system's threads, each once", async () => {
  const asked = [];
  const unblock = signal();
  const resolve = nameResolver(dns.servers, async (name) => {
    asked.push(name);
    if (name === 'stuck') throw await unblock.fired;
    return PRIVATE;
  });
  const outcomes = Promise.allSettled(['stuck', 'stuck', 'receiver'].map(resolve));

  expect(await resolve('shop.test')).toHaveLength(1);
  expect(await resolve('app.localhost')).toContainEqual({ address: '127.0.0.1', family: 4 });
  expect(asked).toEqual(['stuck']);
  unblock.fire(new Error('No answer.'));
  expect((await outcomes).map(({ value }) => value)).toEqual([undefined, undefined, PRIVATE]);
  expect(asked).toEqual(['stuck', 'receiver']);
});
