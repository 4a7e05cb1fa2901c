import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startServer } from '../../app/server.js';
import { Config, integer, text } from '../../platform/config.js';
import { StartupError } from '../../platform/startup-error.js';
import { startSandbox, type Sandbox, type SandboxOptions } from '../../sandbox/sandbox.js';
import { withDatabase } from '../maintenance.js';
import { report, type Output } from '../output.js';
import { stopRequested } from '../signals.js';
import { loadCredentials, saveCredentials, type Credentials } from './credentials.js';
import { claimForDev, seedDemo } from './demo-accounts.js';
import { PrivateCluster } from './private-cluster.js';
import { welcome } from './welcome.js';

type Stop = () => Promise<void>;

/** Runs everything in one process, and stops whatever it started, last first, however it ends. */
export async function dev(output: Output): Promise<void> {
  const stop = stopRequested();
  const started: Stop[] = [];
  try {
    await start(output, (stopIt) => started.unshift(stopIt));
    await stop;
  } finally {
    for (const stopIt of started) await stopIt();
  }
  process.exit(0);
}

async function start(output: Output, onStop: (stop: Stop) => void): Promise<void> {
  const { env } = process;
  const home = resolve('.payonce');
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(join(home, '.gitignore'), '*\n');
  const credentialsPath = join(home, 'credentials.json');
  const credentials = loadCredentials(credentialsPath, env);
  await refuseSecondRun(credentials);

  let noticeUrl = '';
  const sandbox = await openSandbox(credentials, {
    bookPath: join(home, 'sandbox.jsonl'),
    token: credentials.sandbox_token,
    host: text(env, 'HOST') ?? '127.0.0.1',
    notify: (id) =>
      void fetch(noticeUrl, { method: 'POST', body: JSON.stringify({ id }) }).catch(
        () => undefined,
      ),
  });
  onStop(() => sandbox.stop());
  saveCredentials(credentialsPath, { ...credentials, sandbox_url: sandbox.url });

  let databaseUrl = text(env, 'DATABASE_URL');
  if (databaseUrl === undefined) {
    const cluster = new PrivateCluster(join(home, 'postgres'));
    onStop(() => cluster.stop());
    databaseUrl = await cluster.start();
  }
  const config = new Config({
    ...env,
    DATABASE_URL: databaseUrl,
    // The log shares standard output, where a script expects its answer as the first line.
    PAYONCE_LOG_LEVEL: text(env, 'PAYONCE_LOG_LEVEL') ?? (output.json ? 'error' : undefined),
    PAYONCE_SECRET_KEY: text(env, 'PAYONCE_SECRET_KEY') ?? credentials.secret_key,
    PAYONCE_WEBHOOK_ALLOW: [text(env, 'PAYONCE_WEBHOOK_ALLOW') ?? [], '127.0.0.0/8', '::1/128']
      .flat()
      .join(),
  });
  await withDatabase(claimForDev, config);

  let noticePath = '';
  const server = await startServer(config, async (app) => {
    noticePath = await seedDemo(app, credentials, sandbox.url);
  });
  onStop(() => server.stop());
  noticeUrl = server.url + noticePath;

  const addresses = { url: server.url, admin_url: server.adminUrl, sandbox_url: sandbox.url };
  const complete = { ...credentials, ...addresses };
  saveCredentials(credentialsPath, complete);
  const { secret_key, ...shown } = complete;
  report(output, shown, welcome(complete));
}

/** A run holds its sandbox's port, and unlike a lock file that is let go however the run ends. */
async function refuseSecondRun({ sandbox_url, sandbox_token }: Credentials): Promise<void> {
  if (sandbox_url === undefined) return;
  const headers = { authorization: `Bearer ${sandbox_token}` };
  const answer = await fetch(`${sandbox_url}/balances`, {
    headers,
    signal: AbortSignal.timeout(2_000),
  }).catch(() => undefined);
  if (answer?.ok) throw new StartupError('payonce dev is already running in this folder.');
}

/** It keeps its port from run to run if it can, so that the links which it gave out still work. */
async function openSandbox(
  { sandbox_url }: Credentials,
  options: Omit<SandboxOptions, 'port'>,
): Promise<Sandbox> {
  const port = integer(process.env, 'PAYONCE_DEV_SANDBOX_PORT', {
    fallback: 0,
    min: 0,
    max: 65535,
  });
  if (port !== 0 || sandbox_url === undefined) return startSandbox({ ...options, port });
  return startSandbox({ ...options, port: Number(new URL(sandbox_url).port) }).catch(() =>
    startSandbox({ ...options, port }),
  );
}
