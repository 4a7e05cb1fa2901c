// The happy paths against Toss's test mode. See docs/rails/toss.md.

import { randomUUID } from 'node:crypto';
import { serveHttp } from '../support/http-server.js';
import { signal } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const { TOSS_SECRET_KEY: secret_key, TOSS_CLIENT_KEY: clientKey } = process.env;
const AMOUNT = 1000;
/** Toss has no call that stands in for a buyer, so a person has this long to play one. */
const BUYER_PATIENCE_MS = 600_000;

if (secret_key && !secret_key.startsWith('test_')) {
  throw new Error('TOSS_SECRET_KEY must be a test key: this run pays and refunds.');
}
const hasKeys = secret_key && clientKey;
if (!hasKeys) process.stderr.write('Toss is skipped: set TOSS_SECRET_KEY and TOSS_CLIENT_KEY.\n');

function checkoutPage(method, orderId) {
  const request = { method, orderId, orderName: 'payonce', customerName: 'payonce' };
  return `<!doctype html><meta charset="utf-8">
    <script src="https://js.tosspayments.com/v2/standard"></script>
    <script>
      TossPayments(${JSON.stringify(clientKey)})
        .payment({ customerKey: TossPayments.ANONYMOUS })
        .requestPayment({
          ...${JSON.stringify(request)},
          amount: { currency: 'KRW', value: ${AMOUNT} },
          successUrl: location.origin + '/back',
          failUrl: location.origin + '/back',
        });
    </script>`;
}

/** Serves a checkout on loopback, and gives the body of a payment once the buyer is back. */
async function buyerAuthenticates(method) {
  const [reference, back] = [randomUUID(), signal()];
  const page = await serveHttp(({ path, query }) => {
    if (path !== '/back') {
      return [200, checkoutPage(method, reference), { 'content-type': 'text/html' }];
    }
    back.fire(query);
    return [200, 'Go back to the terminal.', { 'content-type': 'text/plain' }];
  });
  process.stderr.write(`Open ${page.url} and pay by ${method}. No money moves.\n`);
  const query = await back.fired;
  await page.stop();
  if (!query.has('paymentKey')) throw new Error(`Toss says: ${query.get('message')}`);
  const source = { payment_key: query.get('paymentKey') };
  return { amount: AMOUNT, currency: 'KRW', reference, source };
}

(hasKeys ? describe : describe.skip)("Toss's test mode", () => {
  const system = useSystem({ env: { PAYONCE_RETRY_BASE: '1s' } });
  const newShop = () => system.merchant({ rail: 'toss', settings: { secret_key } });

  test(
    'a card is charged once, and refunded in two parts',
    async () => {
      const shop = await newShop();
      const body = await buyerAuthenticates('CARD');
      const payment = await shop.paid(body);
      expect(payment).toMatchObject({ livemode: false, provider_id: body.source.payment_key });

      const source = { ...body.source, order_id: body.reference };
      const again = await shop.pay({ ...body, reference: null, source });
      expect((await shop.reaches(again, 'failed')).failure.code).toBe('already_used');

      for (const part of ['400', '600']) {
        await shop.reaches(await shop.refund(payment, part), 'completed');
      }
      expect(await shop.current(payment)).toMatchObject({ refunded_amount: String(AMOUNT) });
    },
    BUYER_PATIENCE_MS,
  );

  test(
    'a virtual account is issued, and closed unpaid',
    async () => {
      const shop = await newShop();
      const payment = await shop.pay(await buyerAuthenticates('VIRTUAL_ACCOUNT'));
      const { body } = await shop.get(`/payments/${payment.id}`).set('Prefer', 'wait=30');
      expect(body.next_action).toMatchObject({ account_number: expect.any(String) });
      await shop.post(`/payments/${payment.id}/cancel`).expect(200);
      await shop.reaches(payment, 'canceled');
    },
    BUYER_PATIENCE_MS,
  );
});
