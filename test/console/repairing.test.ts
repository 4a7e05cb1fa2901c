import { readFileSync } from 'node:fs';
import { MerchantApi } from '../support/api.js';
import { eventually } from '../support/eventually.js';
import { useSystem } from '../support/system.js';
import { act, begin, button, describeInBrowser, panel, shows, useBrowser } from './browser.js';

const system = useSystem();
const { admin } = system;
const Reason = 'Checked with the provider.';

const refundsOf = async (shop, { id }) => (await shop.read(`/payments/${id}/refunds`)).data;

async function heldPayout() {
  const shop = await system.shop({ limits: { USD: { approval_above: '0', daily_total: '9999' } } });
  return { shop, payout: await shop.pay({ kind: 'payout' }) };
}

/** The request reaches the server, and its answer does not reach the page. */
async function loseAnswer(route) {
  await route.fetch();
  await route.abort();
}

describeInBrowser('an operator who is repairing something', () => {
  const open = useBrowser();

  test('approves from the work list, once told what it does and with a reason', async () => {
    const { shop, payout } = await heldPayout();
    const page = await open(
      await system.operator('operator', 'Night shift'),
      `/cases?merchant_id=${shop.id}`,
    );
    const dialog = await begin(page, 'Approve');
    await shows(dialog, 'Sends this payout of 10.00 USD to the rail.');
    await button(dialog, 'Approve').click();
    expect(await dialog.locator('textarea:invalid').count()).toBe(1);

    await dialog.getByLabel('Reason').fill(Reason);
    await button(dialog, 'Approve').click();
    await shows(page, 'No cases match.');
    await shop.reaches(payout, 'completed');
    const manual = (await admin.timeline(payout)).filter(({ kind }) => kind === 'manual');
    expect(manual).toMatchObject([{ actor: 'Night shift', reason: Reason }]);
  });

  test('is offered nothing as a viewer', async () => {
    const { shop, payout } = await heldPayout();
    const page = await open(await system.operator('viewer'), `/cases?merchant_id=${shop.id}`);
    const buttons = () => page.getByRole('main').getByRole('button').allTextContents();
    await shows(page, 'Payout of 10.00 USD');
    expect(await buttons()).toEqual(['Filter']);
    for (const [path, text] of [
      [`payments/${payout.id}`, 'It is waiting for approval.'],
      [`connections/${shop.connection.id}`, '99.99 USD'],
      [`merchants/${shop.id}`, '10.00 USD'],
    ]) {
      await page.goto(`${system.url}/console/${path}`);
      await shows(page, text);
      expect(await buttons()).toEqual([]);
    }
  });

  test('makes one refund through double clicks, lost answers and a reload', async () => {
    const shop = await system.shop();
    const payment = await shop.paid();
    const page = await open(admin, `/payments/${payment.id}`);
    const fields = { Amount: '2.50', Reason };

    const dialog = await begin(page, 'Refund', fields);
    await page.route('**/refunds', loseAnswer);
    await button(dialog, 'Refund').dblclick();
    await shows(dialog, 'This may or may not have been done.');
    await page.unrouteAll({ behavior: 'wait' });
    await page.reload();
    await act(page, 'Refund', fields);
    await shows(page, 'an earlier try had done it');
    expect(await refundsOf(shop, payment)).toMatchObject([{ amount: '250' }]);

    // Once it has been answered, the same again is a second refund.
    await act(page, 'Refund', fields);
    expect(await refundsOf(shop, payment)).toHaveLength(2);
    await shows(panel(page, 'Refunds'), '2.50 USD');
  });

  test('is stopped from changing the amount of a refund whose answer was lost', async () => {
    const shop = await system.shop();
    const payment = await shop.paid();
    const page = await open(admin, `/payments/${payment.id}`);
    const dialog = await begin(page, 'Refund', { Amount: '10.01', Reason });
    await button(dialog, 'Refund').click();
    await shows(dialog, 'Only 10.00 USD can still be refunded.');

    await dialog.getByLabel('Amount').fill('1');
    await page.route('**/refunds', loseAnswer, { times: 1 });
    await button(dialog, 'Refund').click();
    await shows(dialog, 'This may or may not have been done.');

    await dialog.getByLabel('Amount').fill('2');
    await button(dialog, 'Refund').click();
    await shows(dialog, 'An earlier try did go through');
    expect(await button(dialog, 'Refund').count()).toBe(0);
    expect(await refundsOf(shop, payment)).toMatchObject([{ amount: '100' }]);
  });

  test('resolves a wrong amount, and reads the refusal in the units that they type', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ amount: '999' });
    const payment = await shop.pay();
    const page = await open(admin, `/cases?merchant_id=${shop.id}`);
    await shows(page, 'The rail shows 9.99 USD, but 10.00 USD was asked.');

    const dialog = await begin(page, 'Resolve', { Outcome: 'completed', Reason });
    await button(dialog, 'Resolve').click();
    await shows(dialog, 'The rail shows that 9.99 USD moved.');
    await dialog.getByLabel('Amount that moved').fill('9.99');
    await button(dialog, 'Resolve').click();
    expect(await shop.reaches(payment, 'completed')).toMatchObject({ settled_amount: '999' });
  });

  test('uploads a statement, and sees ours beside theirs', async () => {
    const shop = await system.shop();
    const { provider_id, created_at } = await shop.paid();
    const csv = `거래;amount;currency;date\n${provider_id};12,50;USD;${created_at.slice(0, 10)}\n`;
    const page = await open(admin, '/reconciliations');
    await act(page, 'Upload statement', {
      Connection: shop.connection.id,
      'CSV file': { name: 'day.csv', mimeType: 'text/csv', buffer: Buffer.from(csv) },
      'How to read it': 'options',
      provider_id_column: '거래',
    });
    await shows(panel(page, 'Differences'), 'Amount mismatch');
    await shows(page.locator('.evidence', { hasText: 'Ours' }), '10.00 USD');
    await shows(page.locator('.evidence', { hasText: 'Theirs' }), '12.50 USD');
  });

  test('reconciles with the rail, and closes the case of what it found', async () => {
    const shop = await system.shop();
    const created_at = new Date(Date.now() - 3_600_000).toISOString();
    shop.provider.apply(
      { id: 'stray', kind: 'charge', amount: '4200', currency: 'USD' },
      { created_at },
    );
    shop.provider.onBalances = () => [501];
    const page = await open(admin, '/reconciliations');
    await act(page, 'Reconcile', { Connection: shop.connection.id, Reason });
    await shows(panel(page, 'Differences'), 'The provider has a charge of 42.00 USD');

    await page.goto(`${system.url}/console/cases?merchant_id=${shop.id}`);
    await act(page, 'Close case', { Reason });
    const { data } = await admin.read('/admin/cases', { merchant_id: shop.id });
    expect(data).toMatchObject([{ kind: 'discrepancy', status: 'closed', close_reason: Reason }]);
  });

  test('sets up a merchant, pauses it, adjusts its books and downloads a settlement', async () => {
    const { provider } = await system.shop();
    const page = await open(admin, '/merchants');
    const dialog = await begin(page, 'Add merchant', { Name: 'Bakery' });
    await button(dialog, 'Add merchant').click();
    const key = await dialog.locator('.secret').textContent();
    const bakery = new MerchantApi(() => system.url, key);
    await page.keyboard.press('Escape');

    await act(page, 'Add connection', { Name: 'bank', url: provider.url, token: provider.token });
    await act(page, 'Add limits', { Currency: 'usd', 'Max amount': '1,000.00', Reason });
    await act(page, 'Pause', { Reason });
    await button(page, 'Resume').waitFor();
    const connection = await admin.read(`/admin/connections/${page.url().split('/').at(-1)}`);
    expect(connection).toMatchObject({ paused: true, limits: { USD: { max_amount: '100000' } } });

    await page.getByRole('link', { name: 'Bakery' }).click();
    const funding = { Direction: 'in', Currency: 'KRW', Amount: '15,000', Reason };
    await act(page, 'Add adjustment', funding);
    await shows(panel(page, 'Balances'), '15,000 KRW');
    await act(page, 'Revoke', { Reason });
    await eventually(() => bakery.get('/balances').expect(401));

    await act(page, 'Settle', { Reason });
    const downloading = page.waitForEvent('download');
    await button(page, 'Download CSV').click();
    expect(readFileSync(await (await downloading).path(), 'utf8')).toContain('closing_balance');
  });
});
