// A load generator that costs little, since it shares the machine with what it measures.
import { once } from 'node:events';
import { connect } from 'node:net';

export function httpRequest(method, path, headers, body = '') {
  const lines = Object.entries({ ...headers, 'Content-Length': Buffer.byteLength(body) });
  const head = lines.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  return `${method} ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n${head}\r\n${body}`;
}

/**
 * Takes bytes as they come, and calls `listener` with the head and body of each HTTP message. Each
 * must state its length.
 */
export function messageReader(listener) {
  let received = '';
  return (bytes) => {
    received += bytes.toString('latin1');
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    if (bodyAt < 4) return;
    const head = received.slice(0, bodyAt);
    if (received.length < bodyAt + Number(/content-length: (\d+)/i.exec(head)[1])) return;
    const body = received.slice(bodyAt);
    received = '';
    listener(head, body);
  };
}

const inbox = Buffer.alloc(65_536);

/** Emits `answer`. Reading into one buffer spares each answer an allocation and a stream. */
async function open(url) {
  const read = messageReader((head, body) => socket.emit('answer', head, body));
  const callback = (size) => read(inbox.subarray(0, size));
  const { port } = new URL(url);
  const socket = connect({
    port,
    host: '127.0.0.1',
    noDelay: true,
    onread: { buffer: inbox, callback },
  });
  await once(socket, 'connect');
  return socket;
}

export function quantile(values, q) {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * q))];
}

/**
 * Keeps `connections` requests in flight on loopback, for `seconds` or `count` requests. Any answer
 * that is not a success ends the run with an error. A connection awaits `pause()` after each answer.
 */
export async function load(
  url,
  { connections, seconds = 120, count = Infinity, nextRequest, pause },
) {
  const sockets = await Promise.all(Array.from({ length: connections }, () => open(url)));
  const latencies = [];
  const startedAt = performance.now();
  let sent = 0;

  const drive = (socket) =>
    new Promise((resolve, reject) => {
      let sentAt;
      const send = () => {
        sentAt = performance.now();
        if (sent >= count || sentAt - startedAt >= seconds * 1000) return resolve();
        socket.write(nextRequest(sent++));
      };
      socket.on('error', reject).on('end', () => reject(new Error('The server hung up.')));
      socket.on('answer', (head, body) => {
        if (!head.startsWith('HTTP/1.1 20')) return reject(new Error(head + body));
        latencies.push(performance.now() - sentAt);
        if (pause) pause().then(send);
        else send();
      });
      send();
    });
  await Promise.all(sockets.map(drive)).finally(() =>
    sockets.forEach((socket) => socket.destroy()),
  );

  const rate = (latencies.length * 1000) / (performance.now() - startedAt);
  return {
    count: latencies.length,
    rate,
    p50: quantile(latencies, 0.5),
    p99: quantile(latencies, 0.99),
  };
}
