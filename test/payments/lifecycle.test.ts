import { eventually, signal, times } from '../support/eventually.js';
import { HANG_UP, SILENCE } from '../support/http-server.js';
import { useSystem } from '../support/system.js';

const system = useSystem();
const { admin } = system;

const story = async (payment) =>
  (await admin.timeline(payment)).map(({ kind, to, evidence }) => to ?? evidence?.result ?? kind);
const applyAndHangUp = (apply) => apply() && HANG_UP;
const lookedUpAgain = (shop, count = 2) => {
  const target = shop.provider.lookUps.length + count;
  return eventually(() => expect(shop.provider.lookUps.length).toBeGreaterThanOrEqual(target));
};
/** Behaves one way the first time, and normally after. */
const once = (behave) => {
  let used = false;
  return (normal, request) => (used ? normal() : ((used = true), behave(normal, request)));
};

describe('a clear answer', () => {
  test.concurrent('completes a payment, with each step in its timeline', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ fee: '30' });
    const payment = await shop.paid({ source: { token: 'tok' } });

    const [transfer] = shop.provider.book;
    expect(payment).toMatchObject({
      provider_id: transfer.provider_id,
      fee: '30',
      refundable_amount: '1000',
      version: 3,
    });
    expect(shop.provider.sends).toEqual([
      {
        id: payment.id,
        kind: 'charge',
        amount: '1000',
        currency: 'USD',
        source: { token: 'tok' },
        expires_at: expect.any(String),
      },
    ]);
    expect(await story(payment)).toEqual([
      'acceptance',
      'attempt',
      'processing',
      'completed',
      'confirmed',
      'completed',
    ]);
    expect(await system.database.query('SELECT FROM outbox WHERE id = $1', [payment.id])).toEqual(
      [],
    );
  });

  test.concurrent('fails a declined payment, and sends it no more', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ status: 'declined', reason: 'No funds.' });
    const { failure } = await shop.reaches(await shop.pay(), 'failed');
    expect([failure.code, failure.detail, shop.provider.sends.length]).toEqual([
      'declined',
      'No funds.',
      1,
    ]);
  });

  test.concurrent('of "not applied" is retried, and fails when the budget is spent', async () => {
    const shop = await system.shop();
    shop.provider.onSend = () => [503, { applied: false }];
    const { failure } = await shop.reaches(await shop.pay(), 'failed');
    expect([failure.code, shop.provider.sends.length]).toEqual(['provider_unavailable', 6]);
  });

  test.concurrent(
    'with Retry-After is not retried sooner, even when a look-up is prompted',
    async () => {
      const shop = await system.shop();
      shop.provider.onSend = () => [429, { applied: false }, { 'retry-after': '600' }];
      const payment = await shop.pay();
      const nextStep = async () =>
        (await admin.read(`/admin/payments/${payment.id}/timeline`)).next_step;
      const putOff = async () =>
        expect(Date.parse((await nextStep()).at)).toBeGreaterThan(Date.now() + 500_000);
      await eventually(putOff);
      await admin.act(payment, 'recheck').expect(200);
      await eventually(putOff);
      expect(shop.provider.sends).toHaveLength(1);
    },
  );

  test.concurrent(
    'of pending, then confirmed, is followed without filling the timeline',
    async () => {
      const shop = await system.shop();
      shop.provider.onSend = (apply) => apply({ status: 'pending' });
      const payment = await shop.pay();
      await lookedUpAgain(shop, 3);
      shop.provider.update(payment, { status: 'confirmed' });
      await shop.reaches(payment, 'confirmed');
      shop.provider.update(payment, { status: 'completed' });
      await shop.reaches(payment, 'completed');
      expect((await story(payment)).filter((step) => step === 'pending')).toHaveLength(1);
    },
  );
});

describe('an unclear answer', () => {
  test.concurrent.each([
    ['a lost connection', () => HANG_UP],
    ['a 500', () => [500, {}]],
    ['a 400', () => [400, { error: 'declined' }]],
    ['a redirect', () => [307, '', { location: '/transfers' }]],
    [
      "another transfer's",
      ([, transfer]) => [200, { ...transfer, id: 'pay_other', status: 'declined' }],
    ],
    ['an unknown status', ([, transfer]) => [200, { ...transfer, status: 'failed' }]],
  ])('(%s) is settled by a look-up, not a second send', async (_name, spoil) => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => spoil(apply());
    const payment = await shop.paid();
    expect((await story(payment)).slice(3)).toEqual([
      'unclear',
      'unknown',
      'completed',
      'confirmed',
      'completed',
    ]);
    expect(shop.provider.sends).toHaveLength(1);
  });

  test.concurrent('is sent again only after "not found" as of a time past its expiry', async () => {
    const shop = await system.shop({ settings: { timeout_ms: 2000 } });
    const { provider } = shop;
    provider.onSend = once(() => HANG_UP);
    provider.onLookUp = () => [404, { found: false, as_of: provider.sends[0].expires_at }];
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id, kind: 'outcome_unknown' });
    expect(provider.sends).toHaveLength(1);

    provider.onLookUp = (answer) => answer();
    await shop.reaches(payment, 'completed');
    expect(provider.book).toHaveLength(1);
    expect(await admin.openCases({ payment_id: payment.id })).toEqual([]);
  });

  test.concurrent.each([
    ['times out', () => SILENCE],
    ['is a bare 404', () => [404, {}]],
    ['does not exist', () => [501, {}]],
  ])('whose look-up %s ends in a case, never in failed', async (_name, onLookUp) => {
    const shop = await system.shop({
      settings: { timeout_ms: 1000 },
      limits: { USD: { daily_total: '1000' } },
    });
    Object.assign(shop.provider, { onSend: applyAndHangUp, onLookUp });
    const payout = await shop.pay({ kind: 'payout' });
    await admin.caseOpens({ payment_id: payout.id, kind: 'outcome_unknown' });
    await lookedUpAgain(shop, 1);
    expect([(await shop.current(payout)).status, shop.provider.sends.length]).toEqual([
      'unknown',
      1,
    ]);
  });
});

describe('a provider that contradicts', () => {
  test.concurrent.each([{ amount: '999' }, { currency: 'EUR' }])(
    'the order (%j) gets a case',
    async (wrong) => {
      const shop = await system.shop();
      shop.provider.onSend = (apply) => apply(wrong);
      const payment = await shop.pay();
      await admin.caseOpens({ payment_id: payment.id, kind: 'amount_mismatch' });
      expect((await shop.current(payment)).status).toBe('unknown');
    },
  );

  test.concurrent('itself, by forgetting a transfer, gets a case and no second send', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ status: 'pending' });
    shop.provider.onLookUp = () => [404, { found: false, as_of: '2200-01-01T00:00:00Z' }];
    const payment = await shop.pay();
    await admin.caseOpens({ payment_id: payment.id, kind: 'outcome_unknown' });
    await lookedUpAgain(shop);
    expect(shop.provider.sends).toHaveLength(1);
  });

  test.concurrent(
    'another payment, by naming its object, does not complete the second',
    async () => {
      const shop = await system.shop();
      shop.provider.onSend = (apply) => apply({ provider_id: 'same' });
      await shop.paid();
      const second = await shop.pay();
      await admin.caseOpens({ payment_id: second.id, kind: 'outcome_unknown' });
      shop.provider.onLookUp = () => [404, { found: false, as_of: '2200-01-01T00:00:00Z' }];
      await lookedUpAgain(shop);
      expect(await shop.current(second)).toMatchObject({ status: 'unknown', provider_id: null });
      expect(shop.provider.sends).toHaveLength(2);
    },
  );
});

describe('a connection', () => {
  test.concurrent('with a wrong token has one case and fails no payment', async () => {
    const shop = await system.shop();
    const { token } = shop.provider;
    shop.provider.token = 'revoked';
    const payments = await times(3, () => shop.pay());
    await eventually(async () =>
      expect(
        (await story(payments[0])).filter((step) => step === 'refused').length,
      ).toBeGreaterThan(6),
    );
    await admin.caseOpens({ merchant_id: shop.id, kind: 'connection_fault' });

    shop.provider.token = token;
    await Promise.all(payments.map((payment) => shop.reaches(payment, 'completed')));
    expect(await admin.openCases({ merchant_id: shop.id })).toEqual([]);
  });

  test.concurrent(
    'that is paused sends nothing, not even at the deadline, until it is resumed',
    async () => {
      const shop = await system.shop();
      await admin.pause(shop.connection);
      const patient = await shop.pay();
      const hurried = await shop.pay({ deadline: new Date(Date.now() + 3000) });
      expect((await shop.reaches(hurried, 'failed')).failure.code).toBe('deadline_exceeded');
      expect(shop.provider.sends).toEqual([]);

      await admin.pause(shop.connection, false);
      await shop.reaches(patient, 'completed');
      expect(shop.provider.sends).toHaveLength(1);
    },
  );

  test.concurrent('that hangs is held to its own concurrency, and delays no other', async () => {
    const [slow, quick] = await Promise.all([
      system.shop({ settings: { concurrency: 3 } }),
      system.shop(),
    ]);
    slow.provider.onSend = () => SILENCE;
    await times(20, () => slow.pay());
    await eventually(() => expect(slow.provider.sends).toHaveLength(3));
    await quick.paid();
    expect(slow.provider.sends).toHaveLength(3);
  });
});

describe('a cancel', () => {
  const cancel = (shop, { id }) => shop.post(`/payments/${id}/cancel`);

  test.concurrent('is immediate while nothing has been sent', async () => {
    const shop = await system.shop();
    await admin.pause(shop.connection);
    const payment = await shop.pay();
    expect((await cancel(shop, payment).expect(200)).body.status).toBe('canceled');
    await admin.pause(shop.connection, false);
    await shop.paid();
    expect(shop.provider.effects(payment)).toEqual([]);
  });

  test.concurrent('is refused while an attempt is live, and after completion', async () => {
    const shop = await system.shop();
    const [arrived, release] = [signal(), signal()];
    shop.provider.onSend = (apply) => (arrived.fire(), release.fired.then(() => apply()));
    const payment = await shop.pay();
    await arrived.fired;
    expect((await cancel(shop, payment).expect(409)).body.code).toBe('not_cancelable');
    release.fire();
    await shop.reaches(payment, 'completed');
    await cancel(shop, payment).expect(409);
  });

  test.concurrent('that meets the start of a retry wins with no effect, or loses', async () => {
    const shop = await system.shop();
    const cancels = new Map();
    shop.provider.onSend = (apply, { id }) => {
      if (cancels.has(id)) return apply();
      const delay = new Promise((resolve) => setTimeout(resolve, cancels.size * 6));
      cancels.set(
        id,
        delay.then(() => cancel(shop, { id })),
      );
      return [503, { applied: false }];
    };
    await times(40, async () => {
      const payment = await shop.pay();
      await eventually(() => expect(cancels.has(payment.id)).toBe(true));
      const won = (await cancels.get(payment.id)).status === 200;
      await shop.reaches(payment, won ? 'canceled' : 'completed');
      return [payment, won];
    }).then((results) => {
      for (const [payment, won] of results)
        expect(shop.provider.effects(payment)).toHaveLength(won ? 0 : 1);
    });
  });
});

test.concurrent('a job that keeps throwing gets a case, which closes when it runs', async () => {
  const shop = await system.shop();
  const rule = `CHECK (merchant_id <> '${shop.id}') NOT VALID`;
  await system.database.query(`ALTER TABLE attempts ADD CONSTRAINT broken ${rule}`);
  const payment = await shop.pay();
  await admin.caseOpens({ payment_id: payment.id, kind: 'dead_letter' });
  expect(shop.provider.sends).toEqual([]);

  await system.database.query('ALTER TABLE attempts DROP CONSTRAINT broken');
  await shop.reaches(payment, 'completed');
  await eventually(async () =>
    expect(await admin.openCases({ payment_id: payment.id })).toEqual([]),
  );
});
