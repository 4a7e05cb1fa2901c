// Starts payonce and its peers. Each is `{url, keys}`, with `outside` where it also sends.
import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { freePort } from '../../dist/src/cli/dev/private-cluster.js';
import { Outside } from './outside.js';

export function buildPeers() {
  const command = 'npm ci --ignore-scripts --loglevel=error && npx tsc --noCheck';
  execSync(command, { cwd: 'bench/peers', stdio: ['ignore', 'ignore', 'inherit'] });
}

/** The limit is still checked, but is out of reach. */
export const NO_RATE_LIMIT = { PAYONCE_RATE_LIMIT: '1000000' };

/** The `api` role alone, which sends nothing. */
export async function payonceAccepting(stage, merchants) {
  const server = await (await stage.payonce()).serve('api', NO_RATE_LIMIT);
  const keys = [];
  while (keys.length < merchants) keys.push((await server.merchant({ url: server.url })).key);
  return { ...server, keys };
}

/** Every role in one process, with one merchant and its webhook endpoint. */
export async function payonceSending(stage) {
  const outside = await new Outside().start();
  const installation = await stage.payonce();
  const server = await installation.serve('api,relay,worker', ALLOW_LOOPBACK);
  const shop = await server.merchant({ url: outside.url });
  const { secret } = await server.call(shop.key, 'POST', '/webhook-endpoints', {
    url: `${outside.url}/webhooks`,
  });
  outside.key = Buffer.from(secret.replace('whsec_', ''), 'base64');
  return { ...installation, ...server, shop, keys: [shop.key], outside };
}

export const ALLOW_LOOPBACK = { PAYONCE_WEBHOOK_ALLOW: '127.0.0.1/32' };

export async function peer(stage, name, keys, env = {}) {
  const REDIS_URL = name === 'libraries' ? stage.redis(await freePort()).url : undefined;
  const settings = { DATABASE_URL: await stage.database(), REDIS_URL, ...env };
  return { ...(await stage.node([`bench/peers/dist/${name}.js`], settings)), keys };
}

export async function librariesSending(stage, keys) {
  const outside = await new Outside().start();
  outside.key = randomBytes(32);
  const env = {
    WORKER: 'on',
    PROVIDER_URL: outside.url,
    WEBHOOK_URL: `${outside.url}/webhooks`,
    WEBHOOK_SECRET: outside.key.toString('base64'),
  };
  return { ...(await peer(stage, 'libraries', keys, env)), outside };
}
