// A load generator that costs little, since it shares the machine with what it measures.
import { once } from 'node:events';
import { connect } from 'node:net';

export function httpRequest(method, path, headers, body = '') {
  const lines = Object.entries({ ...headers, 'Content-Length': Buffer.byteLength(body) });
  const head = lines.map(([name, value]) => `${name}: ${value}\r\n`).join('');
  return `${method} ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n${head}\r\n${body}`;
}

/** Calls `listener` with the head and body of each HTTP message. Each must state its length. */
export function onMessage(socket, listener) {
  let received = '';
  socket.setEncoding('latin1').on('data', (chunk) => {
    received += chunk;
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    if (bodyAt < 4) return;
    const head = received.slice(0, bodyAt);
    if (received.length < bodyAt + Number(/content-length: (\d+)/i.exec(head)[1])) return;
    const body = received.slice(bodyAt);
    received = '';
    listener(head, body);
  });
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
  const sockets = Array.from({ length: connections }, () =>
    connect(new URL(url).port, '127.0.0.1'),
  );
  await Promise.all(sockets.map((socket) => once(socket.setNoDelay(), 'connect')));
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
      onMessage(socket, (head, body) => {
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
