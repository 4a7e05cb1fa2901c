import { OperatorApi } from '../support/api.js';
import { HANG_UP } from '../support/http-server.js';
import { useSystem } from '../support/system.js';
import { button, describeInBrowser, panel, shows, useBrowser } from './browser.js';

const system = useSystem();
const { admin } = system;

test('the console is served under a policy that allows nothing inline or from outside', async () => {
  for (const path of ['/console', '/console/', '/console/payments/pay_1', '/console/%E0%A4%A']) {
    const { headers, text } = await admin.get(path).expect(200);
    expect(text).toContain('<div id="root">');
    expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(headers['content-security-policy']).toContain("frame-ancestors 'none'");
    expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|data:|http/);
  }
  for (const file of ['gone.js', '..%2f..%2fsrc/cli/main.js', '%00']) {
    await admin.get(`/console/assets/${file}`).expect(404);
  }
});

describeInBrowser('an operator who is finding out what happened', () => {
  const open = useBrowser();

  test('gets from an order number to its story and its evidence by keyboard alone', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => (apply(), HANG_UP);
    const payment = await shop.paid({ amount: '123456', reference: 'order-1042' });
    const page = await open(admin);

    await page.getByRole('heading', { name: 'Overview' }).waitFor();
    await page.keyboard.press('/');
    await page.keyboard.type('order-1042');
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: payment.id }).press('Enter');
    await page.getByRole('heading', { name: /1,234\.56 USD Completed/ }).waitFor();
    await shows(page, 'The money moved.');
    await shows(panel(page, 'Ledger'), '1,234.56 USD');

    const timeline = panel(page, 'Timeline');
    await shows(timeline, 'Accepted a charge of 1,234.56 USD.');
    const kinds = (await admin.timeline(payment)).map(({ kind }) => kind);
    const shown = await timeline.locator('.kind').allTextContents();
    expect(shown.map((kind) => kind.toLowerCase())).toEqual(kinds);
    expect(await timeline.textContent()).not.toContain(payment.provider_id);
    await timeline.locator('summary', { hasText: 'the rail shows it completed' }).press('Enter');
    await shows(timeline, payment.provider_id);
  });

  test('sees a shared link change as the payment does, and is told when it cannot', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ status: 'pending' });
    const payment = await shop.pay();
    const page = await open(admin, `/payments/${payment.id}`);
    await shows(page, /Next: Ask the rail what happened, at \d{4}-/);

    await page.route('**/timeline', (route) => route.abort());
    await shows(page.getByRole('alert'), 'This may be out of date');
    await shows(page, 'It is on its way.');

    await page.unroute('**/timeline');
    shop.provider.update(payment, { status: 'completed' });
    await admin.act(payment, 'recheck').expect(200);
    await shows(page, 'The money moved.');
    expect(await page.getByRole('alert').count()).toBe(0);
  });

  test('finds a long run of look-ups folded, and can unfold it', async () => {
    const shop = await system.shop();
    shop.provider.onSend = () => HANG_UP;
    shop.provider.onLookUp = () => [503];
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id });
    const page = await open(admin, `/payments/${payment.id}`);
    await shows(page, 'The money may or may not have moved.');

    const lookUps = page.locator('.observation', { hasText: 'Look-up' });
    const unfold = page.getByRole('button', { name: /more like it/ });
    await unfold.waitFor();
    expect(await lookUps.count()).toBe(2);
    await unfold.click();
    expect(await lookUps.count()).toBeGreaterThan(4);
  });

  test('reads amounts exactly, and filters by them in major units', async () => {
    const shop = await system.shop({ settings: { assets: { WEI18: 18 } } });
    await shop.pay({ amount: '9007199254740993', currency: 'USD' });
    await shop.pay({ amount: `1${'0'.repeat(23)}1`, currency: 'WEI18' });
    await shop.pay({ amount: '1000', currency: 'IQD' });
    const page = await open(admin, `/payments?merchant_id=${shop.id}`);
    await shows(page, '90,071,992,547,409.93 USD');
    await shows(page, '1,000,000.000000000000000001 WEI18');
    await shows(page, '1.000 IQD');

    await page.getByLabel('Amount').fill('90,071,992,547,409.93');
    await page.getByLabel('Currency').fill('usd');
    await button(page, 'Filter').click();
    await page.getByText('1.000 IQD').waitFor({ state: 'detached' });
    await page.reload();
    await shows(page, '90,071,992,547,409.93 USD');
    expect(await page.locator('tbody tr').count()).toBe(1);
  });

  test('sees a merchant’s markup as text', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const shop = await system.shop();
    const metadata = { [markup]: 'javascript:alert(1)', amount: '500', currency: 'USD' };
    const payment = await shop.paid({ reference: markup, metadata });
    const page = await open(admin, `/payments/${payment.id}`);
    await shows(panel(page, 'Details'), markup);
    expect(await panel(page, 'Details').textContent()).toContain('amount500');
    expect(await page.locator('main img, a[href^=javascript]').count()).toBe(0);
  });

  test('is told of a search with no match, and of a link to nothing', async () => {
    const page = await open(admin, `/payments/pay_${'0'.repeat(32)}`);
    await shows(page.getByRole('alert'), /could not be loaded.*payment/);
    await page.getByRole('searchbox').fill('no such order');
    await shows(page, 'No payment matches.');
  });

  test('cannot sign in with a merchant’s key, and is signed out when theirs is revoked', async () => {
    const merchant = await system.merchant();
    const refused = await open(new OperatorApi(() => system.url, merchant.key));
    await shows(refused.getByRole('alert'), 'not an operator’s key');
    expect(await refused.getByLabel('Operator key').getAttribute('type')).toBe('password');

    const viewer = await system.operator('viewer');
    const page = await open(viewer);
    await page.getByRole('searchbox').waitFor();
    const { data: keys } = await admin.read(`/admin/operators/${viewer.id}/keys`);
    await admin.post(`/admin/keys/${keys[0].id}/revoke`).expect(200);
    await page.getByLabel('Operator key').waitFor();
    expect(await page.evaluate('JSON.stringify([sessionStorage, localStorage])')).toBe('[{},{}]');
  });
});
