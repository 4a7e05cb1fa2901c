import { eventually, signal, times } from '../../support/eventually.js';
import { loseAnswer, loseRequest } from '../../support/fault-proxy.js';
import { useSystem } from '../../support/system.js';
import { error, TossAccount } from './account.js';
import { isConfirm, paymentFor, tossShop } from './shop.js';
import { newSecretKey } from './simulator.js';

const system = useSystem();
const confirmElsewhere = (account, order) =>
  account.confirm({ ...order, amount: order.totalAmount });

describe('a confirm', () => {
  test.concurrent('completes with its details, and no secret is stored in view', async () => {
    const shop = await tossShop(system);
    const { order, payment } = await shop.sale();

    expect(payment).toMatchObject({ livemode: false, provider_id: order.paymentKey });
    expect(payment.details).toEqual({
      method: 'card',
      last_four: '123*',
      approval_number: '30024234',
      receipt_url: order.receipt.url,
    });
    expect(shop.account.movements(order)).toEqual([15000]);
    const shown = JSON.stringify([payment, shop.connection, await system.admin.timeline(payment)]);
    expect(shown).toContain('trace-1');
    for (const secret of [shop.toss.secretKey, order.secret]) expect(shown).not.toContain(secret);
  });

  test.concurrent('takes source.order_id in place of the reference', async () => {
    const shop = await tossShop(system);
    const order = shop.account.authenticate();
    const source = { payment_key: order.paymentKey, order_id: order.orderId };
    await shop.paid({ ...paymentFor(order), reference: '주문 1042', source });
    expect(shop.toss.confirms).toMatchObject([{ orderId: order.orderId }]);
  });

  test.concurrent.each([
    ['REJECT_CARD_COMPANY', 'declined'],
    ['REJECT_CARD_PAYMENT', 'insufficient_funds'],
    ['INVALID_CARD_EXPIRATION', 'card_expired'],
    ['FDS_ERROR', 'suspected_fraud'],
    ['EXCEED_MAX_DAILY_PAYMENT_COUNT', 'provider_limit'],
    ['A_CODE_THAT_TOSS_ADDS_LATER', 'declined'],
  ])('declined with %s fails as %s', async (declineWith, code) => {
    const shop = await tossShop(system);
    const { payment } = await shop.checkout({ declineWith });
    expect(await shop.failure(payment)).toMatchObject({ code, provider_code: declineWith });
    expect(shop.toss.confirms).toHaveLength(1);
  });

  test.concurrent.each([
    [400, 'PROVIDER_ERROR'],
    [400, 'A_CODE_THAT_TOSS_ADDS_LATER'],
    [500, 'REJECT_CARD_COMPANY'],
  ])('that is applied and answered %i %s does not fail', async (status, code) => {
    const shop = await tossShop(system);
    shop.toss.onConfirm = (apply) => apply() && error(status, code);
    const { order } = await shop.sale();
    expect(shop.account.movements(order)).toEqual([15000]);
  });

  test.concurrent.each([
    [400, 'PROVIDER_ERROR'],
    [500, 'FAILED_INTERNAL_SYSTEM_PROCESSING'],
    [403, 'NOT_AVAILABLE_BANK'],
    [429, 'TOO_MANY_REQUESTS'],
  ])('gets past a %i %s that Toss replays', async (status, code) => {
    const shop = await tossShop(system);
    shop.toss.onConfirm = (apply) =>
      shop.toss.confirms.length > 1 ? apply() : error(status, code);
    const { order } = await shop.sale();
    expect(shop.account.movements(order)).toEqual([15000]);
  });

  test.concurrent('gets past a replayed refusal whose first answer was lost', async () => {
    const shop = await tossShop(system);
    shop.toss.onConfirm = (apply) =>
      shop.toss.confirms.length > 1 ? apply() : error(403, 'NOT_AVAILABLE_BANK');
    shop.proxy.trap(isConfirm, loseAnswer);
    const { order, payment } = await shop.checkout();
    await eventually(() => expect(shop.toss.confirms.length).toBeGreaterThan(2));

    const keys = shop.toss.confirms.map(({ key }) => key);
    expect(keys).toEqual([payment.id, payment.id, `${payment.id}-3`]);
    await shop.reaches(payment, 'completed');
    expect(shop.account.movements(order)).toEqual([15000]);
  });

  test.concurrent('that is still running is asked after under the same key', async () => {
    const shop = await tossShop(system);
    const release = signal();
    shop.toss.onConfirm = (apply) => release.fired.then(apply);
    shop.proxy.trap(isConfirm, (forward) => forward() && loseRequest());
    const { order, payment } = await shop.checkout();
    await eventually(() => expect(shop.toss.confirms.length).toBeGreaterThan(1));
    release.fire();

    await shop.reaches(payment, 'completed');
    expect(shop.toss.confirms.slice(0, 2).map(({ key }) => key)).toEqual([payment.id, payment.id]);
    expect(shop.account.movements(order)).toEqual([15000]);
  });

  test.concurrent('is not completed by a 200 about another payment', async () => {
    const shop = await tossShop(system);
    const other = shop.account.authenticate();
    const replay = confirmElsewhere(shop.account, other);
    shop.proxy.trap(isConfirm, (_forward, { text }) => [
      200,
      { ...replay[1], orderId: JSON.parse(text).orderId },
    ]);
    const { payment } = await shop.checkout({ declineWith: 'REJECT_CARD_COMPANY' });
    expect(await shop.failure(payment)).toMatchObject({ code: 'declined' });
  });

  test.concurrent('that Toss approves for another amount is a case', async () => {
    const shop = await tossShop(system);
    shop.account.showsUnapproved = false;
    const { payment } = await shop.checkout({ currency: 'KRW' }, { currency: 'JPY' });
    await shop.caseOpens('amount_mismatch');
    expect(await shop.current(payment)).toMatchObject({ status: 'unknown' });
  });

  test.concurrent('in doubt stays unknown while Toss says only "not found"', async () => {
    const shop = await tossShop(system);
    shop.account.showsUnapproved = false;
    shop.proxy.trap(isConfirm, loseRequest);
    shop.toss.onConfirm = () => error(404, 'NOT_FOUND_PAYMENT_SESSION');
    const { order, payment } = await shop.checkout();
    await shop.caseOpens('outcome_unknown');
    expect(await shop.current(payment)).toMatchObject({ status: 'unknown' });

    confirmElsewhere(shop.account, order);
    await shop.notifyOf(order);
    await shop.reaches(payment, 'completed');
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent(
    'in doubt is not sent again once canceled, and ends when it expires',
    async () => {
      const shop = await tossShop(system);
      const asked = signal();
      const caught = shop.proxy.trap(isConfirm, () => asked.fired.then(loseRequest));
      const { order, payment } = await shop.checkout();
      await caught;
      await shop.post(`/payments/${payment.id}/cancel`).expect(200);
      asked.fire();
      await shop.caseOpens('outcome_unknown');
      order.status = 'EXPIRED';
      await shop.notifyOf(order);

      expect(await shop.failure(payment)).toMatchObject({ code: 'expired' });
      expect([shop.toss.confirms, shop.toss.cancels]).toEqual([[], []]);
    },
  );

  test.concurrent('is not sent after its ten minutes', async () => {
    const shop = await tossShop(system);
    await system.admin.pause(shop.connection);
    const { payment } = await shop.checkout();
    await system.database.query(
      `UPDATE operations SET created_at = created_at - interval '11 minutes' WHERE id = $1`,
      [payment.id],
    );
    await system.admin.pause(shop.connection, false);
    expect(await shop.failure(payment)).toMatchObject({ code: 'expired' });
    expect(shop.proxy.requests).toEqual([]);
  });
});

describe('a payment_key completes no payment', () => {
  test.concurrent('besides the first that names it', async () => {
    const shop = await tossShop(system);
    const order = shop.account.authenticate();
    const source = { payment_key: order.paymentKey, order_id: order.orderId };
    // With every answer lost, only the claim tells whose approval it is.
    shop.account.showsUnapproved = false;
    shop.proxy.trap(isConfirm, loseAnswer, Infinity);
    const pay = () => shop.pay({ ...paymentFor(order), reference: null, source });
    const ended = await times(6, async () =>
      shop.shows(await pay(), { ended_at: expect.any(String) }),
    );

    const outcomes = ended.map(({ status, failure }) => failure?.code ?? status).sort();
    expect(outcomes).toEqual([...Array(5).fill('already_used'), 'completed']);
    expect(await shop.failure(await pay())).toMatchObject({ code: 'already_used' });
    expect(await shop.balance()).toBe('15000');
  });

  test.concurrent('if it was paid outside payonce, even when answers are lost', async () => {
    const shop = await tossShop(system);
    const order = shop.account.authenticate();
    confirmElsewhere(shop.account, order);
    shop.proxy.trap(isConfirm, loseAnswer, Infinity);
    const payment = await shop.pay(paymentFor(order));
    expect(await shop.failure(payment)).toMatchObject({ code: 'already_used' });
  });

  test.concurrent('if someone else confirms it a moment earlier', async () => {
    const shop = await tossShop(system);
    shop.toss.onConfirm = (apply, body) => shop.account.confirm(body) && apply();
    const { payment } = await shop.checkout();
    expect(await shop.failure(payment)).toMatchObject({ code: 'already_used' });
  });

  test.concurrent.each([
    ['for another order', { reference: 'order-of-another' }, 'invalid_source'],
    ['of another amount', { amount: '15001' }, 'invalid_amount'],
    ['in another currency', { currency: 'JPY' }, 'invalid_amount'],
  ])('%s, and stays free for the right one', async (_, fields, code) => {
    const shop = await tossShop(system);
    const { order, payment } = await shop.checkout({}, fields);
    expect(await shop.failure(payment)).toMatchObject({ code });
    expect(shop.toss.confirms).toEqual([]);
    await shop.paid(paymentFor(order));
  });

  test.concurrent('once it has expired', async () => {
    const shop = await tossShop(system);
    const { payment } = await shop.checkout({ status: 'EXPIRED' });
    expect(await shop.failure(payment)).toMatchObject({ code: 'expired' });
  });
});

describe('amounts', () => {
  test.concurrent.each([
    ['1000', 'KRW', 1000],
    ['1000', 'JPY', 1000],
    ['1000', 'USD', 10],
    ['18156', 'USD', 181.56],
    ['999999999999999', 'USD', 9999999999999.99],
  ])('%s %s reaches Toss as %d', async (amount, currency, major) => {
    const shop = await tossShop(system);
    const { order, payment } = await shop.sale({ amount: major, currency }, { amount });
    await shop.reaches(await shop.refund(payment, '7'), 'completed');
    expect(shop.account.movements(order)).toEqual([major, currency === 'USD' ? -0.07 : -7]);
    expect(await shop.balance()).toBe(String(BigInt(amount) - 7n));
  });

  test.concurrent('what Toss could never take is refused, naming the field', async () => {
    const shop = await tossShop(system);
    const refused = [
      ...['KWD', 'ISK', 'UGX', 'HUF'].map((currency) => [{ currency }, 'currency']),
      [{ amount: String(2n ** 53n + 1n) }, 'amount'],
      [{ amount: String(10n ** 24n) }, 'amount'],
      [{ source: null }, 'source.payment_key'],
      [{ source: { payment_key: '..' } }, 'source.payment_key'],
      [{ source: { paymentKey: 'abc' } }, 'source.paymentKey'],
      [{ reference: null }, 'source.order_id'],
      [{ reference: '#12' }, 'source.order_id'],
      [{ kind: 'payout', source: null }, 'kind'],
    ];
    for (const [fields, field] of refused) {
      const request = { ...paymentFor(shop.account.authenticate()), ...fields };
      const { body } = await shop.post('/payments', request).expect(400);
      expect(body.errors[0].field).toBe(field);
    }
  });
});

describe('the secret key', () => {
  test.concurrent('when revoked is one case, and payments go on once it is replaced', async () => {
    const shop = await tossShop(system);
    await shop.sale();
    shop.toss.accounts.delete(shop.toss.secretKey);
    const waiting = await times(3, () => shop.checkout());
    await shop.caseOpens('connection_fault');
    // More tries than any budget allows.
    await eventually(() => expect(shop.proxy.requests.length).toBeGreaterThan(2 + 3 * 6));

    await shop.change({ secret_key: shop.toss.issueKey() }).expect(200);
    for (const { payment } of waiting) await shop.reaches(payment, 'completed');
    await eventually(async () => expect(await shop.cases()).toEqual([]));
  });

  test.concurrent('cannot be replaced by one that does not see its payments', async () => {
    const shop = await tossShop(system);
    const { payment } = await shop.sale();
    for (const secret_key of [shop.toss.issueKey(new TossAccount()), newSecretKey()]) {
      const { body } = await shop.change({ secret_key }).expect(400);
      expect(body.detail).toContain(`cannot see ${payment.id}`);
    }
    await shop.change({ secret_key: 'live_sk_1234' }).expect(400);
    await shop.sale();
  });

  test.concurrent('is not replaced unchecked while Toss is down, but the rest is', async () => {
    const shop = await tossShop(system);
    await shop.sale();
    shop.toss.onRead = () => error(500, 'COMMON_ERROR');
    await shop.change({ secret_key: shop.toss.issueKey() }).expect(503);
    await shop.change({ timeout_ms: 30_000 }).expect(200);
  });

  test.concurrent('is checked against a payment in doubt if none has completed', async () => {
    const shop = await tossShop(system);
    shop.proxy.trap(isConfirm, loseRequest, Infinity);
    await shop.reaches((await shop.checkout()).payment, 'unknown');
    await shop.change({ secret_key: shop.toss.issueKey(new TossAccount()) }).expect(503);
    await shop.change({ secret_key: shop.toss.issueKey() }).expect(200);
  });

  test.concurrent(
    'can be corrected before the first payment, but not to a client key',
    async () => {
      const shop = await tossShop(system, { secret_key: newSecretKey() });
      const { payment } = await shop.checkout();
      await shop.caseOpens('connection_fault');
      const { body } = await shop.change({ secret_key: 'test_ck_1234' }).expect(400);
      expect(body.detail).toContain('must be a secret key');
      await shop.change({ secret_key: shop.toss.secretKey }).expect(200);
      await shop.reaches(payment, 'completed');
    },
  );
});
