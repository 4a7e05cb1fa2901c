import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { button, describeInBrowser, launchChromium, shows } from '../console/browser.js';
import { eventually, signal, times } from '../support/eventually.js';
import { failAfterApplying } from '../support/fault-proxy.js';
import { SILENCE } from '../support/http-server.js';
import { WEBHOOK_ENV } from '../support/receiver.js';
import { useSystem } from '../support/system.js';
import { isPost, keysAt, proxyTo } from './support.js';

describeInBrowser('the example shop, in Chromium', () => {
  const system = useSystem({ env: WEBHOOK_ENV });
  const faults = [];
  let browser, context, merchant, proxy, shopUrl, page;

  beforeAll(async () => {
    merchant = await system.shop();
    merchant.provider.onSend = (apply, { source }) =>
      apply(source?.simulate === 'decline' ? { status: 'declined' } : {});
    const shop = spawn(process.execPath, ['examples/shop/server.js'], {
      env: { PAYONCE_URL: system.url, PAYONCE_API_KEY: merchant.key, SHOP_PORT: '0' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    system.onStop(() => shop.kill('SIGKILL'));
    [shopUrl] = /http\S+/.exec(await once(shop.stdout, 'data'));
    proxy = await proxyTo(system, shopUrl);
    browser = await launchChromium();
    context = await browser.newContext();
    context.setDefaultTimeout(60_000);
    context.on('weberror', (event) => faults.push(event.error().message));
  });
  beforeEach(async () => {
    Object.assign(proxy, { requests: [], traps: [] });
    page = await open(proxy.url);
  });
  afterEach(async () => {
    await Promise.all(context.pages().map((each) => each.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  async function open(url) {
    const tab = await context.newPage();
    await Promise.all([tab.waitForResponse(/orders/), tab.goto(url)]);
    return tab;
  }

  const pay = (tab) => button(tab, 'Pay').click();
  const posted = (count) =>
    eventually(() => expect(proxy.requests.filter(isPost)).toHaveLength(count));

  /** The statuses of the order's payments, once the webhook has had it shipped. */
  async function shipped(tab = page) {
    await shows(tab, 'Your coffee is on its way');
    const reference = new URL(tab.url()).searchParams.get('order');
    return (await merchant.read('/payments', { reference })).data.map(({ status }) => status);
  }

  test('a double click, and a click after the answer, all send one key', async () => {
    await button(page, 'Pay').dblclick();
    await shipped();
    await pay(page);
    await posted(3);
    expect([await shipped(), keysAt(proxy).length]).toEqual([['completed'], 1]);
    expect(JSON.stringify(proxy.requests)).not.toContain(merchant.key);
  });

  test('a reload while the request is on its way keeps the key', async () => {
    const held = signal();
    proxy.trap(isPost, (forward) => (held.fire(forward), SILENCE));
    await pay(page);
    const deliverLate = await held.fired;
    await Promise.all([page.waitForResponse(/orders/), page.reload()]);
    await pay(page);
    await shipped();
    await deliverLate();
    expect([await shipped(), keysAt(proxy).length]).toEqual([['completed'], 1]);
  });

  test('when every answer is lost the buyer is told so, and Pay sends the same key', async () => {
    proxy.trap(isPost, failAfterApplying, 3);
    await pay(page);
    await shows(page, 'We cannot tell whether it went through');
    await pay(page);
    expect([await shipped(), keysAt(proxy).length]).toEqual([['completed'], 1]);
  });

  test('after a decline another card gets a new key, which a second tab shares', async () => {
    await page.getByLabel('Test card').selectOption('decline');
    await pay(page);
    await shows(page, 'you were not charged');
    await page.getByLabel('Test card').selectOption('');
    const second = await open(page.url());
    await Promise.all([pay(page), pay(second)]);
    await posted(3);
    expect([await shipped(second), keysAt(proxy).length]).toEqual([['completed', 'failed'], 2]);
  });

  test('another device, which has another key, is shown the same payment', async () => {
    await pay(page);
    await shipped();
    const order = new URL(page.url()).searchParams.get('order');
    const headers = { 'idempotency-key': 'the-key-of-another-device' };
    const answer = await fetch(`${shopUrl}/orders/${order}/pay`, { method: 'POST', headers });
    expect(await answer.json()).toMatchObject({ status: 'completed', key: keysAt(proxy)[0] });
    expect((await fetch(`${shopUrl}/webhooks`, { method: 'POST', body: '{}' })).status).toBe(400);
  });

  // A string, because Jest would rewrite an import() in a function.
  const inStore = (tab, store, call) =>
    tab.evaluate(`import('/payonce/index.js').then(({ ${store} }) => ${store}().${call})`);

  test('tabs agree on a key even while their copies of localStorage are behind', async () => {
    const tabs = [page, await open(page.url())];
    const inTab = (n, call) => inStore(tabs[n], 'localStorageKeys', call);
    // Chromium's copies are behind for a moment. This holds one at that moment.
    const freeze = (n, seen) =>
      tabs[n].evaluate(`void (Storage.prototype.getItem = () => ${seen})`);
    await freeze(1, null);
    await inTab(0, `claim('pay', 'first')`);
    expect(await inTab(1, `claim('pay', 'other')`)).toBe('first');

    await freeze(1, `'first'`);
    await inTab(0, `forget('pay', 'first')`);
    await inTab(0, `claim('pay', 'second')`);
    await inTab(1, `forget('pay', 'first')`);
    await eventually(async () =>
      expect(await tabs[1].evaluate('Object.values(localStorage)')).toContain('second'),
    );

    await times(2, (n) => freeze(n, null));
    const raced = await times(2, (n) => inTab(n, `claim('race', 'tab ${n}')`));
    expect(raced[0]).toBe(raced[1]);
  });

  test('sessionStorage keeps a key over a reload', async () => {
    await inStore(page, 'sessionStorageKeys', `claim('pay', 'before')`);
    await page.reload();
    expect(await inStore(page, 'sessionStorageKeys', `claim('pay', 'after')`)).toBe('before');
  });

  test("the client refuses to hold a merchant's key in a page", async () => {
    await page.route('**/client/**', (route) =>
      route.fulfill({
        body: readFileSync(`dist/src${new URL(route.request().url()).pathname}`),
        contentType: 'text/javascript',
      }),
    );
    const construct = `import('/client/payonce.js').then(
      ({ Payonce }) => void new Payonce({ url: location.origin, apiKey: 'pomk_key' }))`;
    await expect(page.evaluate(construct)).rejects.toThrow(/does not run in a browser/);
  });
});
