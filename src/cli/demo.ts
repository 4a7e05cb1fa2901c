import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { listen } from '../platform/http/listen.js';
import { StartupError } from '../platform/startup-error.js';
import { DemoClient, type Thing } from './demo-client.js';
import { APPROVAL_ABOVE, Stories, type Parties } from './demo-stories.js';
import { loadCredentials } from './dev/credentials.js';
import { report, type Output } from './output.js';

const CREDENTIALS = '.payonce/credentials.json';
const MINUTE_MS = 60_000;

interface Connection extends Thing {
  limits: object;
}

interface Endpoint {
  enabled: boolean;
  health: { waiting: number };
}

/** Fills the `dev` server of this folder, through its API, with something to look at. */
export async function demo(output: Output): Promise<void> {
  const kept = existsSync(CREDENTIALS) ? loadCredentials(CREDENTIALS, {}) : undefined;
  if (!kept?.url || !kept.admin_url || !kept.sandbox_url) {
    throw new StartupError('Start payonce dev in this folder first, and leave it running.');
  }
  const parties = {
    shop: new DemoClient(kept.url, kept.merchant_key),
    operator: new DemoClient(kept.admin_url, kept.operator_key),
    sandbox: new DemoClient(kept.sandbox_url, kept.sandbox_token),
  };
  const since = new Date();
  const stories = new Stories(parties);
  const connection = await sandboxConnection(parties, stories);

  await stories.everyday();
  const notable = await withApprovals(parties, connection, () =>
    withWebhooks(parties, stories, () => stories.notable()),
  );
  await keepBooks(parties, connection, since);

  const consoleUrl = `${kept.admin_url}/console`;
  const links = [...notable].map(([title, id]) => ({
    title,
    id,
    url: `${consoleUrl}/payments/${id}`,
  }));
  const lines = [
    `Made ${stories.count} payments. These are worth a look:\n`,
    ...links.map(({ title, url }) => title.padEnd(30) + url),
    `\nSign in at ${consoleUrl} with ${kept.operator_key}`,
  ];
  report(output, { payments: stories.count, notable: links }, lines.join('\n'));
}

async function sandboxConnection({ operator }: Parties, stories: Stories): Promise<Connection> {
  // The first payment names the connection, however many others have been added.
  const { id } = await stories.charge('1000', 'USD');
  const payment = await operator.call<{ connection_id: string }>('GET', `/admin/payments/${id}`);
  return operator.call('GET', `/admin/connections/${payment.connection_id}`);
}

/** The limits are put back afterwards, so that the newcomer's own payments are not held. */
async function withApprovals<Result>(
  { operator }: Parties,
  { id, limits }: Connection,
  work: () => Promise<Result>,
): Promise<Result> {
  const set = (limits: object) => operator.call('PATCH', `/admin/connections/${id}`, { limits });
  await set({ ...limits, GBP: { approval_above: APPROVAL_ABOVE, daily_total: '1000000000' } });
  try {
    return await work();
  } finally {
    await set(limits);
  }
}

/** Receives the webhooks of `work`. Then it answers 410, which leaves an endpoint to be repaired. */
async function withWebhooks<Result>(
  { shop }: Parties,
  stories: Stories,
  work: () => Promise<Result>,
): Promise<Result> {
  let status = 200;
  const receiver = createServer((_request, response) => response.writeHead(status).end());
  try {
    const url = `${await listen(receiver, '127.0.0.1', 0)}/webhooks`;
    const path = `/webhook-endpoints/${(await shop.post('/webhook-endpoints', { url })).id}`;
    const result = await work();
    await shop.until<Endpoint>(path, ({ health }) => health.waiting === 0);
    status = 410;
    await stories.charge('5400', 'USD');
    await shop.until<Endpoint>(path, ({ enabled }) => !enabled);
    return result;
  } finally {
    receiver.close().closeAllConnections();
  }
}

async function keepBooks({ operator, sandbox }: Parties, { id }: Connection, since: Date) {
  const books = { connection_id: id, currency: 'USD' };
  await operator.post('/admin/settlements', { ...books, until: new Date() });

  // A charge that payonce never made, for the reconciliation to find.
  const stray = { id: randomUUID(), kind: 'charge', amount: '4200', currency: 'USD' };
  await sandbox.post('/transfers', { ...stray, expires_at: new Date(Date.now() + MINUTE_MS) });
  const period = { from: since, to: new Date(Date.now() + 1) };
  const run = await operator.post('/admin/reconciliations', { connection_id: id, ...period });
  await operator.until(`/admin/reconciliations/${run.id}`, ({ status }) => status !== 'running');
}
