import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../src/cli/dev/private-cluster.js';
import { createDatabase } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { HANG_UP } from '../support/http-server.js';
import { payonce } from '../support/process.js';
import { needs, startDaemon } from '../support/programs.js';
import { System } from '../support/system.js';

const pgbouncer = needs('pgbouncer');

/** Starts PgBouncer in transaction mode, with fewer server connections than it has clients. */
async function startPooler(system, databaseUrl) {
  const { hostname, port, username, password } = new URL(databaseUrl);
  const folder = mkdtempSync(join(tmpdir(), 'payonce-test-'));
  chmodSync(folder, 0o755);
  const listenPort = await freePort();
  const settings = {
    listen_addr: '127.0.0.1',
    listen_port: listenPort,
    unix_socket_dir: '',
    auth_type: 'scram-sha-256',
    auth_file: join(folder, 'users'),
    pool_mode: 'transaction',
    default_pool_size: 3,
    server_round_robin: 1,
    ...(process.getuid() === 0 ? { user: 'nobody' } : {}),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}`);
  writeFileSync(join(folder, 'users'), `"${username}" "${decodeURIComponent(password)}"\n`);
  writeFileSync(
    join(folder, 'ini'),
    ['[databases]', `* = host=${hostname} port=${port || 5432}`, '[pgbouncer]', ...lines].join(
      '\n',
    ),
  );
  const daemon = await startDaemon(pgbouncer.path, [join(folder, 'ini')], listenPort);
  system.onStop(() => daemon.stop().then(() => rmSync(folder, { recursive: true })));
  return Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${listenPort}` }).href;
}

pgbouncer.describe('behind PgBouncer in transaction mode', () => {
  const system = new System();
  afterAll(() => system.stop());

  test('separate processes migrate, accept, replay, limit and settle', async () => {
    const database = await createDatabase('template0');
    system.onStop(() => database.drop());
    const url = await startPooler(system, database.url);
    expect(await payonce(['migrate'], { DATABASE_URL: url })).toMatchObject({ code: 0 });
    const { stdout } = await payonce(['operators', 'create', 'root', '--role', 'admin', '--json'], {
      DATABASE_URL: url,
    });
    system.admin.key = JSON.parse(stdout).api_key;
    await system.start({ roles: 'api', database: { ...database, url } });
    const [other] = await Promise.all(
      ['api', 'worker', 'worker'].map((roles) => system.spawn({ roles })),
    );

    const shop = await system.shop({ limits: { USD: { daily_total: '1000' } } });
    shop.provider.onSend = (apply) =>
      shop.provider.sends.length % 3 ? apply() : apply() && HANG_UP;
    const either = (index) => (index % 2 ? shop : shop.at(other));
    const payout = { kind: 'payout', amount: 50, currency: 'USD' };
    // On a busy machine a request can wait too long for its twin, and is told to try again.
    const answers = await times(90, (index) =>
      eventually(async () => {
        const answer = await either(index).post('/payments', payout, `key-${index % 30}`);
        expect([201, 422]).toContain(answer.status);
        return answer;
      }),
    );
    const accepted = new Set(
      answers.filter(({ status }) => status !== 422).map(({ body }) => body.id),
    );
    expect(accepted.size).toBe(20);
    for (const id of accepted) await shop.reaches({ id }, 'completed');
    expect(shop.provider.book).toHaveLength(20);
    expect(await system.run('verify')).toMatchObject({ code: 0 });
  });
});
