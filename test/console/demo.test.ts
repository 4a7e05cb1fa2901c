import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../src/cli/dev/private-cluster.js';
import { OperatorApi } from '../support/api.js';
import { createDatabase } from '../support/database.js';
import { eventually } from '../support/eventually.js';
import { PayonceProcess } from '../support/process.js';
import {
  accessibilityFaults,
  act,
  begin,
  button,
  describeInBrowser,
  shows,
  useBrowser,
} from './browser.js';

const cwd = mkdtempSync(join(tmpdir(), 'payonce-demo-'));
let database, dev, operator, early, printed;

async function demo() {
  const command = new PayonceProcess(['demo'], {}, { cwd });
  return { code: await command.exited, stdout: command.stdout, stderr: command.stderr };
}

const list = async (path) => (await operator.read(`/admin/${path}`, { limit: 100 })).data;

beforeAll(async () => {
  early = await demo();
  database = await createDatabase('template0');
  const env = { DATABASE_URL: database.url, PORT: '0', PAYONCE_RETRY_BASE: '50ms' };
  dev = new PayonceProcess(['dev'], { ...env, PAYONCE_ADMIN_PORT: await freePort() }, { cwd });
  await dev.printed(/credentials\.json/);
  const credentials = JSON.parse(readFileSync(join(cwd, '.payonce/credentials.json'), 'utf8'));
  operator = new OperatorApi(() => credentials.admin_url, credentials.operator_key);
  printed = await demo();
});

afterAll(async () => {
  await dev?.stop();
  await database?.drop();
  rmSync(cwd, { recursive: true });
});

test('demo says what to start when no dev server has run', () => {
  expect(early).toMatchObject({ code: 1, stderr: expect.stringContaining('Start payonce dev') });
});

test('demo leaves payments in every state, cases to work on, and the limits as they were', async () => {
  expect(printed).toMatchObject({ code: 0, stderr: '' });
  expect(dev.stdout).toContain(`${operator.urlOf()}/console`);
  expect(dev.stdout).toContain(`${operator.urlOf()}/admin`);
  expect(printed.stdout).toContain(`${operator.urlOf()}/console/payments/`);
  const distinct = async (path, field) =>
    [...new Set((await list(path)).map((each) => each[field]))].sort();
  expect(await distinct('payments', 'status')).toEqual([
    'canceled',
    'completed',
    'failed',
    'held',
    'processing',
    'unknown',
  ]);
  await eventually(async () => {
    expect(await distinct('cases', 'kind')).toEqual([
      'amount_mismatch',
      'approval',
      'delivery_failed',
      'discrepancy',
      'outcome_unknown',
    ]);
  });
  const [{ limits }] = await list('connections');
  expect(limits.GBP).toEqual({ daily_total: '1000000000' });
});

describeInBrowser('the console, on the demo’s data', () => {
  const open = useBrowser();
  const story = () => /console(\/payments\/\w+)/.exec(printed.stdout)[1];

  async function everyView() {
    const paths = ['/', story(), '/payments', '/search?q=1', '/balances', '/audit'];
    for (const kind of [
      'cases',
      'reconciliations',
      'settlements',
      'merchants',
      'connections',
      'operators',
      'endpoints',
    ]) {
      const [{ id }] = await list(kind === 'endpoints' ? 'webhook-endpoints' : kind);
      paths.push(`/${kind}`, `/${kind}/${id}`);
    }
    return paths;
  }

  test('has no view that fails, overflows or is inaccessible, wide or narrow', async () => {
    const page = await open(operator);
    await page.getByRole('searchbox').waitFor();
    for (const path of await everyView()) {
      await page.goto(`${operator.urlOf()}/console${path}`);
      await page.getByRole('heading', { level: 1 }).waitFor();
      await page.getByText('Loading…').first().waitFor({ state: 'detached' });
      for (const [width, colorScheme] of [
        [1360, 'light'],
        [340, 'dark'],
      ]) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ colorScheme });
        expect({
          path,
          width,
          alerts: await page.getByRole('alert').allTextContents(),
          overflows: await page.evaluate('document.documentElement.scrollWidth > innerWidth'),
          faults: await accessibilityFaults(page),
        }).toEqual({ path, width, alerts: [], overflows: false, faults: [] });
      }
    }
  }, 600_000);

  test('has an accessible dialog and sign-in page, and replays a webhook from the timeline', async () => {
    const page = await open(operator, story());
    await begin(page, 'Refund');
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.keyboard.press('Escape');

    await page.goto(`${operator.urlOf()}/console/cases?kind=delivery_failed`);
    await act(page, 'Enable', { Reason: 'It has been mended.' });
    await page.goto(`${operator.urlOf()}/console${story()}`);
    await page.locator('.webhook summary').first().click();
    await act(page, 'Replay', { Reason: 'The merchant lost it.' });
    await shows(page.locator('.manual'), 'The merchant lost it.');

    await button(page, 'Sign out').click();
    await page.getByLabel('Operator key').waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
  });
});
