import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';

const INSTALL_LINE = 'apt-get update -qq && apt-get install -y -qq chromium';
const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const OFF_THE_NETWORK = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-gpu',
  '--disable-quic',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM ?? onPath.find(existsSync);
}

if (!findChromium() && process.getuid?.() === 0) {
  // Two suites can get here at once, and apt refuses to run beside itself.
  spawnSync('flock', ['/tmp/payonce-apt.lock', 'sh', '-c', INSTALL_LINE], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    stdio: 'ignore',
  });
}

const executablePath = findChromium();
if (!executablePath) {
  const advice = `Chromium is missing. Set CHROMIUM to its path, or: sudo sh -c '${INSTALL_LINE}'`;
  if (process.env.CI === 'true') throw new Error(advice);
  console.warn(`SKIPPED: the browser tests. ${advice}`);
}

export const describeInBrowser = executablePath ? describe : describe.skip;

export function launchChromium() {
  return chromium.launch({ executablePath, args: OFF_THE_NETWORK });
}

/** Gives a function that opens a tab. A test fails if a page of its throws or breaks its policy. */
export function useBrowser() {
  let browser;
  const faults = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async (api, path = '') => {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (/Content.Security.Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    page.on('request', (request) => {
      if (!request.url().startsWith(api.urlOf())) faults.push(`It loaded ${request.url()}`);
    });
    await page.goto(`${api.urlOf()}/console${path}`);
    await page.getByLabel('Operator key').fill(api.key);
    await page.keyboard.press('Enter');
    return page;
  };
}

export function shows(scope, text) {
  return scope.getByText(text).first().waitFor();
}

export function button(scope, name) {
  return scope.getByRole('button', { name, exact: true });
}

export function panel(page, name) {
  return page.getByRole('region', { name, exact: true });
}

/** Opens an action's dialog and fills in its fields, by their labels. */
export async function begin(page, name, fields = {}) {
  await button(page.getByRole('main'), name).first().click();
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) {
    const control = dialog.getByLabel(label).first();
    const isChoice = await control.evaluate(({ tagName }) => tagName === 'SELECT');
    if (isChoice) await control.selectOption(value);
    else if (value.buffer) await control.setInputFiles(value);
    else await control.fill(value);
  }
  return dialog;
}

export async function act(page, name, fields) {
  const dialog = await begin(page, name, fields);
  await button(dialog, name).click();
  await dialog.waitFor({ state: 'detached' });
}

/** What axe finds wrong with the page as it is. */
export async function accessibilityFaults(page) {
  await page.evaluate(`if (!globalThis.axe) { ${axe.source} }`);
  const options = { resultTypes: ['violations'], preload: false };
  const { violations } = await page.evaluate((options) => globalThis.axe.run(options), options);
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}
