import { eventually, signal, times } from '../../support/eventually.js';
import {
  failAfterApplying,
  garbleAnswer,
  loseAnswer,
  loseRequest,
} from '../../support/fault-proxy.js';
import { SILENCE } from '../../support/http-server.js';
import { useSystem } from '../../support/system.js';
import { BANK_DEBIT, THREE_D_SECURE, VISA } from './account.js';
import { stripeShop } from './shop.js';
import { call, rateLimited } from './simulator.js';

const system = useSystem();
const DECLINED = 'pm_card_chargeDeclined';

function awaitingBuyer(shop, payment) {
  return eventually(async () => {
    const { next_action } = await shop.current(payment);
    expect(next_action).not.toBeNull();
    return next_action;
  });
}

describe('a charge', () => {
  test.concurrent('completes with its details, and its fee in the ledger', async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charged({ reference: '주문-1 & co' });

    const intent = shop.stripe.intentOf(payment);
    expect(intent.description).toBe('주문-1 & co');
    expect(payment).toMatchObject({
      provider_id: intent.id,
      livemode: false,
      fee: '59',
      details: {
        method: 'card',
        last_four: '4242',
        approval_number: '123456',
        receipt_url: intent.latest_charge.receipt_url,
      },
    });
    expect(await shop.balance()).toBe('941');
    expect(shop.stripe.calls.map(({ name }) => name)).toEqual(['create', 'confirm']);
  });

  test.concurrent('has its intent stored before it is confirmed', async () => {
    const shop = await stripeShop(system);
    const release = signal();
    const caught = shop.proxy.trap(call('confirm'), (forward) => release.fired.then(forward));
    const payment = await shop.charge();
    await caught;
    expect((await shop.current(payment)).provider_id).toBe(shop.stripe.intentOf(payment).id);
    release.fire();
    await shop.reaches(payment, 'completed');
  });

  test.concurrent('completes although Stripe expands nothing, and gets its fee later', async () => {
    const shop = await stripeShop(system);
    shop.stripe.expands = false;
    shop.proxy.trap(call('confirm'), loseAnswer);
    shop.proxy.trap(call('listDisputes'), loseRequest, Infinity);
    const payment = await shop.charged();
    expect(payment).toMatchObject({ fee: null, details: null });

    shop.stripe.expands = true;
    await shop.notify(shop.stripe.charges[0]).expect(200);
    await eventually(async () => expect(await shop.balance()).toBe('941'));
  });

  test.concurrent('saves a card, and charges it while its owner is away', async () => {
    const shop = await stripeShop(system);
    await shop.charged({ source: { customer: 'cus_1', setup_future_usage: 'off_session' } });
    await shop.charged({ source: { customer: 'cus_1', off_session: true } });

    expect(shop.stripe.calls.map(({ fields }) => fields)).toMatchObject([
      { customer: 'cus_1', setup_future_usage: 'off_session' },
      { payment_method: VISA },
      { customer: 'cus_1' },
      { off_session: 'true' },
    ]);
  });

  test.concurrent('does not complete when Stripe took another amount', async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charge(BANK_DEBIT);
    await eventually(() => expect(shop.stripe.intentOf(payment).status).toBe('processing'));
    shop.stripe.succeed(shop.stripe.intentOf(payment)).amount_received = 400;
    await shop.caseOpens('amount_mismatch');
    expect((await shop.current(payment)).status).toBe('unknown');
  });
});

describe('a decline', () => {
  test.concurrent.each([
    [DECLINED, 'declined', 'generic_decline'],
    ['pm_card_chargeDeclinedInsufficientFunds', 'insufficient_funds', 'insufficient_funds'],
    ['pm_card_chargeDeclinedStolenCard', 'suspected_fraud', 'stolen_card'],
    ['pm_card_chargeDeclinedExpiredCard', 'card_expired', 'expired_card'],
    ['pm_card_chargeDeclinedIncorrectCvc', 'invalid_source', 'incorrect_cvc'],
    [THREE_D_SECURE, 'authentication_required', 'authentication_required'],
  ])('of %s fails as %s, with its intent canceled', async (card, code, provider_code) => {
    const shop = await stripeShop(system);
    const payment = await shop.charge(card, { source: { off_session: true } });
    expect((await shop.reaches(payment, 'failed')).failure).toMatchObject({ code, provider_code });
    expect(shop.stripe.intentOf(payment).status).toBe('canceled');
  });

  test.concurrent.each([loseRequest, loseAnswer, failAfterApplying, garbleAnswer, rateLimited])(
    'is not reported until the cancel is known to have landed: %p',
    async (spoil) => {
      const shop = await stripeShop(system);
      shop.proxy.trap(call('confirm'), loseAnswer);
      shop.proxy.trap(call('cancel'), spoil, 2);
      const payment = await shop.reaches(await shop.charge(DECLINED), 'failed');
      expect(payment.failure.code).toBe('declined');
      expect(shop.stripe.intentOf(payment).status).toBe('canceled');
      expect(shop.stripe.callsTo('confirm')).toHaveLength(1);
    },
  );

  test.concurrent('completes if the browser pays with another card before the cancel', async () => {
    const shop = await stripeShop(system);
    shop.proxy.trap(call('cancel'), (forward) => {
      shop.stripe.confirm(shop.stripe.intents[0], { payment_method: VISA });
      return forward();
    });
    const payment = await shop.reaches(await shop.charge(DECLINED), 'completed');
    expect(await shop.events(payment)).toEqual(['payment.completed']);
    expect(shop.stripe.effects(payment)).toBe(1);
  });

  test.concurrent.each([
    ['pm_nobody_knows', '1000', 'invalid_source'],
    [VISA, '10', 'invalid_amount'],
    [VISA, '100000000', 'invalid_amount'],
  ])('of the intent itself (%s, %s) fails at once as %s', async (card, amount, code) => {
    const shop = await stripeShop(system);
    const payment = await shop.reaches(await shop.charge(card, { amount }), 'failed');
    expect(payment.failure.code).toBe(code);
    expect(shop.stripe.calls).toHaveLength(1);
  });
});

describe('3-D Secure', () => {
  test.concurrent('hands the client secret to the merchant and to nobody else', async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charge(THREE_D_SECURE);
    const action = await awaitingBuyer(shop, payment);
    const intent = shop.stripe.intentOf(payment);
    expect(action).toEqual({ type: 'stripe_sdk', client_secret: intent.client_secret });
    const path = `/admin/payments/${payment.id}`;
    const events = await system.admin.read(`${path}/events`);
    const forOperators = [
      events,
      await system.admin.read(`/admin/events/${events.data[0].id}`),
      await system.admin.read(`${path}/timeline`),
      await system.admin.read('/admin/payments', { merchant_id: shop.id }),
      (await system.admin.act(payment, 'recheck').expect(200)).body,
    ].map((body) => JSON.stringify(body));
    for (const shown of forOperators) expect(shown).toContain('{"type":"stripe_sdk"}');
    expect(forOperators.join()).not.toContain(intent.client_secret);
    expect(JSON.stringify(await shop.read('/events'))).toContain(intent.client_secret);

    shop.stripe.succeed(intent);
    expect((await shop.reaches(payment, 'completed')).next_action).toBeNull();
    expect(await shop.events(payment)).toEqual(['payment.action_required', 'payment.completed']);
    const told = JSON.stringify(await system.admin.timeline(payment)) + system.server.stdout;
    expect(told).not.toContain(intent.client_secret);
  });

  test.concurrent('redirects when there is a return_url, and fails if the buyer does', async () => {
    const shop = await stripeShop(system);
    const source = { return_url: 'https://shop.example/back?order=1' };
    const payment = await shop.charge(THREE_D_SECURE, { source });
    const action = await awaitingBuyer(shop, payment);
    const intent = shop.stripe.intentOf(payment);
    expect(intent.next_action.redirect_to_url).toEqual({ url: action.url, ...source });
    expect(action.type).toBe('redirect');

    shop.stripe.decline(intent, 'payment_intent_authentication_failure');
    expect((await shop.reaches(payment, 'failed')).failure.code).toBe('authentication_required');
    expect(intent.status).toBe('canceled');
  });

  test.concurrent('is canceled at Stripe when the merchant cancels', async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charge(THREE_D_SECURE);
    await awaitingBuyer(shop, payment);
    await shop.post(`/payments/${payment.id}/cancel`).expect(200);
    await shop.reaches(payment, 'canceled');
    expect(shop.stripe.intentOf(payment).status).toBe('canceled');
  });

  test.concurrent('is canceled at Stripe when the deadline passes', async () => {
    const shop = await stripeShop(system);
    const payment = await shop.charge(THREE_D_SECURE);
    await awaitingBuyer(shop, payment);
    const sql = 'UPDATE operations SET deadline = now(), version = version + 1 WHERE id = $1';
    await system.database.query(sql, [payment.id]);
    expect((await shop.reaches(payment, 'failed')).failure.code).toBe('deadline_exceeded');
    expect(shop.stripe.intentOf(payment).status).toBe('canceled');
  });
});

test.concurrent('a debit that Stripe is processing outlives a request to cancel it', async () => {
  const shop = await stripeShop(system);
  const payment = await shop.charge(BANK_DEBIT);
  await eventually(() => expect(shop.stripe.intentOf(payment).status).toBe('processing'));
  await shop.post(`/payments/${payment.id}/cancel`).expect(200);
  await eventually(() => expect(shop.stripe.callsTo('cancel')).toHaveLength(1));
  shop.stripe.succeed(shop.stripe.intentOf(payment));
  await shop.reaches(payment, 'completed');
});

describe('a 500 that Stripe replays', () => {
  test.concurrent.each([
    ['create', false],
    ['create', true],
    ['confirm', false],
    ['confirm', true],
  ])('for a %s (applied: %s) ends in one charge', async (name, applied) => {
    const shop = await stripeShop(system);
    shop.stripe.crash(name, { applied });
    expect(shop.stripe.effects(await shop.charged())).toBe(1);
  });

  test.concurrent('for every confirm ends with the intent canceled', async () => {
    const shop = await stripeShop(system);
    shop.stripe.crash('confirm', { count: Infinity });
    const payment = await shop.reaches(await shop.charge(), 'failed');
    expect(payment.failure.code).toBe('provider_unavailable');
    expect(shop.stripe.intentOf(payment).status).toBe('canceled');
    expect(await shop.cases()).toEqual([]);
  });
});

describe('an answer that proves nothing', () => {
  test.concurrent.each([
    [400, '<html>Bad Request</html>'],
    [401, { message: 'From a gateway.' }],
    [402, { error: { type: 'api_error' } }],
    [400, { error: { type: 'idempotency_error' } }],
    [409, { error: { type: 'invalid_request_error', code: 'idempotency_key_in_use' } }],
    [200, { id: 'pi_other', status: 'canceled', amount: 1000, currency: 'usd' }],
    [200, 'null'],
  ])('(%s %j) leaves a confirm unknown until a look-up', async (status, body) => {
    const shop = await stripeShop(system);
    shop.proxy.trap(call('confirm'), (forward) => forward().then(() => [status, body]));
    const payment = await shop.charged();
    expect(await shop.events(payment)).toEqual(['payment.unknown', 'payment.completed']);
  });

  test.concurrent('lets a confirm that timed out arrive late, and charge nothing', async () => {
    const shop = await stripeShop(system, { timeout_ms: 2000 });
    let deliver;
    shop.proxy.trap(call('confirm'), (forward) => {
      deliver = forward;
      return SILENCE;
    });
    const payment = await shop.charged();
    await deliver();
    expect(shop.stripe.effects(payment)).toBe(1);
  });

  test.concurrent('is not replaced by the answer to a resend inside the SDK', async () => {
    const shop = await stripeShop(system);
    shop.proxy.trap(call('confirm'), loseAnswer);
    shop.proxy.trap(call('confirm'), rateLimited);
    await shop.charged();
    expect(shop.proxy.requests.filter(call('confirm'))).toHaveLength(1);
  });
});

describe('trouble with the connection', () => {
  test.concurrent("a new key is taken only if it sees the connection's payments", async () => {
    const shop = await stripeShop(system);
    await shop.charged();
    const rollTo = (secret_key) =>
      system.admin.patch(`/admin/connections/${shop.connection.id}`, { settings: { secret_key } });
    await rollTo('sk_test_mistyped').expect(400);
    await rollTo((shop.stripe.secretKey = 'sk_live_other_mode')).expect(400);
    await rollTo((shop.stripe.secretKey = 'sk_test_same_account')).expect(200);
    shop.stripe.intents = [];
    await rollTo((shop.stripe.secretKey = 'sk_test_other_account')).expect(400);
  });

  test.concurrent('a revoked key opens one case, and payments wait for a good one', async () => {
    const shop = await stripeShop(system);
    const { secretKey } = shop.stripe;
    shop.stripe.secretKey = 'sk_test_rolled';
    const payments = await times(3, () => shop.charge());
    const fault = await shop.caseOpens('connection_fault');
    await eventually(() => expect(shop.proxy.requests.length).toBeGreaterThan(3 * 7));

    const path = `/admin/connections/${shop.connection.id}`;
    await system.admin.patch(path, { settings: { secret_key: 'sk_test_rolled' } }).expect(200);
    await Promise.all(payments.map((payment) => shop.reaches(payment, 'completed')));
    expect(await shop.cases()).toEqual([]);
    const told = [fault, await system.admin.timeline(payments[0]), await system.admin.read(path)];
    expect(JSON.stringify(told) + system.server.stdout).not.toContain(secretKey);
  });

  test.concurrent(
    'an intent that Stripe does not know is a fault, and never a failure',
    async () => {
      const shop = await stripeShop(system);
      let hidden;
      shop.proxy.trap(call('confirm'), async (forward) => {
        const answer = await loseAnswer(forward);
        hidden = shop.stripe.intents.splice(0);
        return answer;
      });
      const payment = await shop.charge();
      await shop.caseOpens('connection_fault');
      await shop.caseOpens('outcome_unknown');
      shop.stripe.intents.push(...hidden);
      await shop.reaches(payment, 'completed');
    },
  );

  test.concurrent.each(['create', 'confirm'])(
    'no run of 429s to %s fails a payment',
    async (name) => {
      const shop = await stripeShop(system);
      shop.proxy.trap(call(name), rateLimited, 7);
      expect(await shop.events(await shop.charged())).toEqual(['payment.completed']);
      expect(await shop.cases()).toEqual([]);
    },
  );

  test.concurrent('a backlog completes although the rate is set too high', async () => {
    const shop = await stripeShop(system, { requests_per_second: 60 });
    shop.stripe.rateLimit = 25;
    await times(40, () => shop.charged());
    expect(shop.stripe.calls).toHaveLength(80);
  });
});
