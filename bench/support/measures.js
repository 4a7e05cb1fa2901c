// The loads that payonce and its peers are given. Each measure gives `{rate, p50, p99}`.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { httpRequest, load, quantile } from './load.js';

const CONNECTIONS = 64;
const REPLAYED = Array.from({ length: 1000 }, () => randomUUID());
/** Long enough for a server to finish with one payment before the next. */
const IDLE_GAP_MS = 20;

export function payment(apiKey, intent = randomUUID()) {
  const body = `{"amount":"15000","currency":"KRW","reference":"${intent}","customer":"u-77","metadata":{"store":"gangnam"}}`;
  const headers = { Authorization: `Bearer ${apiKey}`, 'Idempotency-Key': intent };
  return httpRequest('POST', '/payments', headers, body);
}

export function accepting({ url, keys }, { merchants = 1, ...limits }) {
  const nextRequest = (index) => payment(keys[index % merchants]);
  return load(url, { connections: CONNECTIONS, nextRequest, ...limits });
}

/** Makes the payments that `replaying` asks for again. */
export function beforeReplays(server) {
  return replaying(server, { count: REPLAYED.length });
}

export function replaying({ url, keys }, limits) {
  const nextRequest = (index) => payment(keys[0], REPLAYED[index % REPLAYED.length]);
  return load(url, { connections: CONNECTIONS, nextRequest, ...limits });
}

/** Payments a second, from the first request to the last webhook. */
export async function endToEnd(server, { providerMs = 0, ...limits }) {
  const { outside } = server;
  outside.providerMs = providerMs;
  const startedAt = performance.now();
  const count = await outside.awaitWebhooks(async () => (await accepting(server, limits)).count);
  return { rate: (count * 1000) / (performance.now() - startedAt) };
}

/** The time from a request to its webhook, with nothing else going on. */
export async function idleToWebhook({ url, keys, outside }, { seconds }) {
  const latencies = [];
  let arrival;
  outside.providerMs = 0;
  const nextRequest = () => {
    const sentAt = performance.now();
    arrival = once(outside, 'webhook').then(() => latencies.push(performance.now() - sentAt));
    return payment(keys[0]);
  };
  const pause = () => arrival.then(() => sleep(IDLE_GAP_MS));
  await load(url, { connections: 1, seconds, nextRequest, pause });
  return { p50: quantile(latencies, 0.5), p99: quantile(latencies, 0.99) };
}
