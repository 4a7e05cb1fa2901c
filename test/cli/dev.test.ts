import { execSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Api, MerchantApi, OperatorApi } from '../support/api.js';
import { connect, createDatabase } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { PayonceProcess } from '../support/process.js';

// Only its owner can enter this folder, which is the hard case when the tests run as root.
const cwd = mkdtempSync(join(tmpdir(), 'payonce dev '));
const inHome = (path) => join(cwd, '.payonce', path);
const run = (env = {}, folder = cwd) =>
  new PayonceProcess(['dev'], { PORT: '0', PAYONCE_RETRY_BASE: '50ms', ...env }, { cwd: folder });

let dev, shop, operator, sandbox;

async function start() {
  dev = run();
  await dev.printed(/credentials\.json/);
  const credentials = JSON.parse(readFileSync(inHome('credentials.json'), 'utf8'));
  shop = new MerchantApi(() => credentials.url, credentials.merchant_key);
  operator = new OperatorApi(() => credentials.url, credentials.operator_key);
  sandbox = new Api(() => credentials.sandbox_url, credentials.sandbox_token);
  // The sandbox is a provider, and no part of the API reference.
  sandbox.check = () => {};
}

const booked = async ({ id }) =>
  (await sandbox.read('/transfers')).data.filter((each) => each.id === id);
const simulate = (name) => shop.pay({ source: { simulate: name } });

beforeAll(start);
afterAll(async () => {
  await dev.stop('SIGINT');
  rmSync(cwd, { recursive: true });
});

test('the printed commands make one payment, replay it and show its timeline', async () => {
  const [pay, timeline] = dev.stdout.match(/curl .*/g);
  const paste = (line) => execSync(`${line} --silent --noproxy 127.0.0.1`, { encoding: 'utf8' });
  const [first, second] = [paste(pay), paste(pay)];
  expect(first).toMatch(/^HTTP\/1.1 201/);
  expect(second).toMatch(/Idempotent-Replayed: true/);

  const { data: payments } = await shop.read('/payments');
  expect(payments).toMatchObject([{ livemode: false }]);
  await shop.reaches(payments[0], 'completed');
  expect(JSON.parse(paste(timeline.replace('PAYMENT_ID', payments[0].id))).data.at(-1).to).toBe(
    'completed',
  );
});

test('its keys are private, and its database is on loopback behind a password', async () => {
  expect(statSync(inHome('credentials.json')).mode & 0o777).toBe(0o600);
  const port = readFileSync(inHome('postgres/data/postmaster.pid'), 'utf8').split('\n')[3];
  const url = (password) => `postgres://payonce:${password}@127.0.0.1:${port}/postgres`;
  await expect(connect(url('guess'))).rejects.toThrow(/password/);
  const client = await connect(url(readFileSync(inHome('postgres/password'), 'utf8')));
  const { rows } = await client.query(
    `SELECT current_setting('fsync') fsync, current_setting('listen_addresses') host`,
  );
  await client.end();
  expect(rows).toEqual([{ fsync: 'on', host: '127.0.0.1' }]);
});

describe('the sandbox simulates', () => {
  test('a lost response, which a look-up settles', async () => {
    const payment = await shop.reaches(await simulate('lost_response'), 'completed');
    expect((await operator.timeline(payment)).map(({ summary }) => summary).slice(3, 6)).toEqual([
      expect.stringMatching(/^Attempt 1: the outcome is unclear/),
      'processing → unknown',
      'Look-up: the rail shows it completed.',
    ]);
    expect(await booked(payment)).toHaveLength(1);
  });

  test('a decline, of a refund too, and names a misspelt simulation', async () => {
    await shop.reaches(await simulate('decline'), 'failed');
    await shop.reaches(
      await shop.refund(await shop.paid(), 1, { options: { simulate: 'decline' } }),
      'failed',
    );
    expect((await shop.reaches(await simulate('declien'), 'failed')).failure.detail).toMatch(
      /must be one of/,
    );
  });

  test('being unavailable once', async () => {
    const payment = await shop.reaches(await simulate('unavailable_once'), 'completed');
    expect(
      (await operator.timeline(payment)).filter(({ kind }) => kind === 'attempt'),
    ).toHaveLength(2);
  });

  test.each([
    ['settle', 'completed'],
    ['decline', 'failed'],
  ])('a pending transfer, until it is told to %s', async (call, status) => {
    const payment = await simulate('pending');
    await eventually(() => sandbox.post(`/transfers/${payment.id}/${call}`).expect(200));
    await shop.reaches(payment, status);
  });

  test('a page on which the buyer must act', async () => {
    const { body } = await shop
      .get(`/payments/${(await simulate('action_required')).id}`)
      .set('Prefer', 'wait=30');
    expect(await (await fetch(body.next_action.url)).text()).toMatch(/<button/);
    await fetch(body.next_action.url, {
      method: 'POST',
      body: new URLSearchParams({ choice: 'settle' }),
    });
    await shop.reaches(body, 'completed');
  });

  test.each([
    ['no_lookup', 'outcome_unknown'],
    ['wrong_amount', 'amount_mismatch'],
  ])('%s, which ends in a case', async (name, kind) => {
    const payment = await simulate(name);
    await operator.caseOpens({ payment_id: payment.id, kind });
    expect(await booked(payment)).toHaveLength(1);
  });
});

test('a second run in the same folder is refused, and leaves the first alone', async () => {
  const second = run();
  expect([await second.exited, second.stderr]).toEqual([
    1,
    expect.stringMatching(/already running/),
  ]);
  await shop.paid();
});

test('the data and the keys are there after kill -9, and Ctrl-C stops the database', async () => {
  const payment = await shop.paid();
  const { key } = shop;
  await dev.stop('SIGKILL');
  await start();
  expect([shop.key, await shop.current(payment), await booked(payment)]).toMatchObject([
    key,
    payment,
    [{ status: 'completed' }],
  ]);
  await shop.paid();

  expect(await dev.stop('SIGINT')).toBe(0);
  expect(() => statSync(inHome('postgres/data/postmaster.pid'))).toThrow(/ENOENT/);
});

test('it takes an empty database and preset keys, but not a database that it did not set up', async () => {
  const [empty, production] = [await createDatabase('template0'), await createDatabase()];
  const folder = mkdtempSync(join(cwd, 'ci'));
  const refused = run({ DATABASE_URL: production.url }, folder);
  expect([await refused.exited, refused.stderr]).toEqual([
    1,
    expect.stringMatching(/did not set it up/),
  ]);

  const inCi = run({ DATABASE_URL: empty.url, PAYONCE_DEV_MERCHANT_KEY: 'my-own-ci-key' }, folder);
  try {
    const [, url] = await inCi.printed(/ready at (\S+)/);
    await new MerchantApi(() => url, 'my-own-ci-key').paid();
  } finally {
    await inCi.stop('SIGINT');
    await Promise.all([empty.drop(), production.drop()]);
  }
});
