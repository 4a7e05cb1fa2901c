import { eventually, signal, times } from '../../support/eventually.js';
import { loseAnswer, loseRequest } from '../../support/fault-proxy.js';
import { useSystem } from '../../support/system.js';
import { ageAttempts } from '../shortcuts.js';
import { stripeShop } from './shop.js';
import { call, rateLimited } from './simulator.js';

const system = useSystem();

async function paidShop(settings = {}) {
  const shop = await stripeShop(system, settings);
  const payment = await shop.charged();
  return { shop, stripe: shop.stripe, payment, intent: shop.stripe.intentOf(payment) };
}

function shows(shop, operation, fields) {
  return eventually(async () => expect(await shop.current(operation)).toMatchObject(fields));
}

describe('a refund', () => {
  test.concurrent('can be partial, and two of one amount are two refunds', async () => {
    const { shop, stripe, payment } = await paidShop();
    const options = { reason: 'requested_by_customer' };
    const refunds = await times(2, async () =>
      shop.reaches(await shop.refund(payment, '300', { options }), 'completed'),
    );
    expect(refunds.map((refund) => stripe.refundOf(refund))).toMatchObject(
      refunds.map(({ provider_id }) => ({ id: provider_id, amount: 300, ...options })),
    );
    expect((await shop.current(payment)).refundable_amount).toBe('400');
    expect(await shop.balance()).toBe('341');
  });

  test.concurrent('that is pending follows Stripe to its end', async () => {
    const { shop, stripe, payment } = await paidShop();
    stripe.refundStatus = 'pending';
    const [good, bad] = await times(2, () => shop.refund(payment, '300'));
    await eventually(() => expect(stripe.refunds).toHaveLength(2));
    stripe.refundOf(good).status = 'succeeded';
    stripe.failRefund(stripe.refundOf(bad));

    await shop.reaches(good, 'completed');
    expect((await shop.reaches(bad, 'failed')).failure.code).toBe('invalid_destination');
    expect((await shop.current(payment)).refundable_amount).toBe('700');
  });

  test.concurrent('whose answer is lost is found beyond the first page of the list', async () => {
    const { shop, stripe, payment, intent } = await paidShop();
    shop.proxy.trap(call('refund'), async (forward) => {
      const answer = await loseAnswer(forward);
      stripe.saved.clear();
      stripe.longestPage = 2;
      await times(3, () => stripe.refund({ payment_intent: intent.id, amount: 1 }));
      return answer;
    });
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    expect(stripe.effects(refund)).toBe(1);
  });

  test.concurrent('that arrives after its repeat is not made twice', async () => {
    const { shop, stripe, payment } = await paidShop();
    let deliver;
    shop.proxy.trap(call('refund'), (forward) => {
      deliver = forward;
      return loseRequest();
    });
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    await deliver();
    expect(stripe.callsTo('refund')).toHaveLength(2);
    expect(stripe.effects(refund)).toBe(1);
  });

  test.concurrent("is not completed by an answer that is another's", async () => {
    const { shop, stripe, payment, intent } = await paidShop();
    const metadata = { payonce_id: `ref_${'0'.repeat(32)}` };
    const other = stripe.refund({ payment_intent: intent.id, amount: 300, metadata });
    shop.proxy.trap(call('refund'), () => [200, other]);
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    expect(refund.provider_id).not.toBe(other.id);
  });

  test.concurrent('waits out any run of 429s', async () => {
    const { shop, payment } = await paidShop();
    shop.proxy.trap(call('refund'), rateLimited, 7);
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    expect(await shop.events(refund)).toEqual(['refund.completed']);
  });

  test.concurrent.each([0, 1])('that Stripe refuses fails, with %i answers lost', async (lost) => {
    const { shop, stripe, payment, intent } = await paidShop();
    stripe.dispute(intent);
    shop.proxy.trap(call('refund'), loseAnswer, lost);
    const { failure } = await shop.reaches(await shop.refund(payment, '300'), 'failed');
    expect(failure).toMatchObject({ code: 'not_refundable', provider_code: 'charge_disputed' });
  });

  test.concurrent('fails if the dashboard has refunded everything', async () => {
    const { shop, stripe, payment, intent } = await paidShop();
    stripe.refund({ payment_intent: intent.id });
    const { failure } = await shop.reaches(await shop.refund(payment, '300'), 'failed');
    expect(failure.code).toBe('not_refundable');
  });

  test.concurrent('that met a 500 after being made is found in the list', async () => {
    const { shop, stripe, payment } = await paidShop();
    stripe.crash('refund', { applied: true });
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    expect(stripe.effects(refund)).toBe(1);
  });

  test.concurrent(
    'whose 500 is replayed keeps its key, and completes if Stripe finishes it',
    async () => {
      const { shop, stripe, payment } = await paidShop();
      stripe.crash('refund');
      const refund = await shop.refund(payment, '300');
      expect((await shop.caseOpens('outcome_unknown')).summary).toMatch(/may yet finish/);
      const early = await system.admin.act(refund, 'resolve', { outcome: 'failed' });
      expect(early.body.code).toBe('not_resolvable');

      stripe.refund(stripe.callsTo('refund')[0].fields);
      await shop.reaches(refund, 'completed');
      expect(stripe.effects(refund)).toBe(1);
      expect(await shop.cases()).toEqual([]);
    },
  );

  test.concurrent('is never sent again once its key may have lapsed', async () => {
    const { shop, stripe, payment } = await paidShop();
    const aged = signal();
    const caught = shop.proxy.trap(call('refund'), () => aged.fired.then(loseRequest));
    const refund = await shop.refund(payment, '300');
    await caught;
    await ageAttempts(system, refund, 1);
    aged.fire();

    expect((await shop.caseOpens('outcome_unknown')).summary).toMatch(/key has lapsed/);
    await system.admin.act(refund, 'resolve', { outcome: 'failed' }).expect(200);
    expect(stripe.callsTo('refund')).toEqual([]);
  });
});

describe('what Stripe does later', () => {
  test.concurrent('a refund that bounces is a reversal, and can be made again', async () => {
    const { shop, stripe, payment } = await paidShop();
    const refund = await shop.reaches(await shop.refund(payment, '300'), 'completed');
    await shop.notify(stripe.failRefund(stripe.refundOf(refund))).expect(200);

    await shows(shop, refund, { status: 'completed', reversals: [{ amount: '300' }] });
    expect((await shop.current(payment)).refundable_amount).toBe('1000');
    expect(await shop.events(refund)).toEqual(['refund.completed', 'refund.reversed']);
    expect(await shop.balance()).toBe('941');
    expect(await shop.cases()).toMatchObject([{ kind: 'reversal' }]);
  });

  test.concurrent(
    'a dispute is one reversal, an inquiry is none, and a win is a case',
    async () => {
      const { shop, stripe, payment, intent } = await paidShop();
      stripe.dispute(intent, 'warning_needs_response');
      const dispute = stripe.dispute(intent);
      await times(3, () => shop.notify(dispute).expect(200));

      const reversals = [{ provider_id: dispute.id, amount: '1000' }];
      await shows(shop, payment, { status: 'completed', refundable_amount: '0', reversals });
      expect(await shop.events(payment)).toEqual(['payment.completed', 'payment.reversed']);
      expect(await shop.balance()).toBe('-59');

      await shop.notify(Object.assign(dispute, { status: 'won' })).expect(200);
      expect((await shop.caseOpens('discrepancy')).summary).toMatch(/was won/);
    },
  );

  test.concurrent(
    'a dispute that came before we saw the charge succeed is not missed',
    async () => {
      const shop = await stripeShop(system);
      shop.proxy.trap(call('confirm'), async (forward) => {
        const answer = await loseAnswer(forward);
        shop.stripe.dispute(shop.stripe.intents[0]);
        return answer;
      });
      await shows(shop, await shop.charged(), { reversals: [{ amount: '1000' }] });
    },
  );

  test.concurrent("a refund in the dashboard is recorded as Stripe's, and can bounce", async () => {
    const { shop, stripe, payment, intent } = await paidShop();
    const made = stripe.refund({ payment_intent: intent.id, amount: 250 });
    await times(2, () => shop.notify(made).expect(200));
    await shows(shop, payment, { refunded_amount: '250' });
    expect((await shop.read(`/payments/${payment.id}/refunds`)).data).toMatchObject([
      { origin: 'provider', provider_id: made.id, status: 'completed' },
    ]);

    await shop.notify(stripe.failRefund(made)).expect(200);
    await shows(shop, payment, { refunded_amount: '0' });
  });

  test.concurrent("our own refund is not taken for Stripe's while its answer is out", async () => {
    const { shop, stripe, payment, intent } = await paidShop();
    const release = signal();
    shop.proxy.trap(call('refund'), (forward) => forward().finally(() => release.fired));
    const refund = await shop.refund(payment, '300');
    await eventually(() => expect(stripe.refunds).toHaveLength(1));
    await shop.notify(stripe.refund({ payment_intent: intent.id, amount: 50 })).expect(200);
    await eventually(async () =>
      expect((await shop.current(payment)).refunded_amount).not.toBe('0'),
    );
    release.fire();

    await shop.reaches(refund, 'completed');
    expect((await shop.current(payment)).refunded_amount).toBe('350');
  });
});

describe('a notice', () => {
  test.concurrent.each([
    ['another secret', () => ({ secret: 'whsec_other' })],
    ['an old time', () => ({ at: Date.now() - 600_000 })],
  ])('signed with %s is refused', async (_, signing) => {
    const { shop, intent } = await paidShop();
    const { status, body } = await shop.notify(intent, signing());
    expect([status, body.code]).toEqual([400, 'invalid_signature']);
  });

  test.concurrent.each([
    ['signed', {}],
    ['unchecked', { webhook_secret: undefined }],
  ])('that is %s prompts a look-up, and is not believed', async (_, settings) => {
    const { shop, stripe, payment, intent } = await paidShop(settings);
    const invented = { id: 're_1', payment_intent: intent.id, status: 'succeeded', amount: 500 };
    await shop.notify(invented).expect(200);
    await eventually(() => expect(stripe.callsTo('readIntent')).toHaveLength(1));
    expect((await shop.current(payment)).refunded_amount).toBe('0');
  });

  test.concurrent.each([null, 'text', { id: 7, metadata: [] }, { id: 'cus_\0' }])(
    'about %j is taken and ignored',
    async (object) => {
      const shop = await stripeShop(system);
      await shop.notify(object).expect(200);
    },
  );
});
