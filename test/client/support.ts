import { Payonce } from '../../src/client/index.js';
import { FaultProxy } from '../support/fault-proxy.js';

export const CHARGE = { amount: '1000', currency: 'USD' };
export const QUICK = { firstPauseMs: 1, maxPauseMs: 1 };

export const isPost = ({ method }) => method === 'POST';

/** The distinct idempotency keys that went through a proxy. */
export function keysAt(proxy) {
  return [
    ...new Set(proxy.requests.filter(isPost).map(({ headers }) => headers['idempotency-key'])),
  ];
}

export async function proxyTo(system, url) {
  const proxy = await new FaultProxy().start(url);
  system.onStop(() => proxy.stop());
  return proxy;
}

/** A new merchant, and a client that reaches the server through a proxy that can spoil calls. */
export async function clientOf(system, options = {}) {
  const shop = await system.shop();
  const proxy = await proxyTo(system, system.url);
  const payonce = new Payonce({ url: proxy.url, apiKey: shop.key, retry: QUICK, ...options });
  return { shop, proxy, payonce };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** What a call throws. */
export function errorOf(call) {
  return call.then(
    (result) => Promise.reject(new Error(`It gave ${JSON.stringify(result)}.`)),
    (error) => error,
  );
}
