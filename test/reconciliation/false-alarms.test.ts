import { ended, reconcile, startRun } from '../support/reconcile.js';
import { useSystem } from '../support/system.js';
import { backdate, declined, shopWithoutBalance, stranger } from './shops.js';

const system = useSystem();

const DAY = { from: new Date('2026-03-10'), to: new Date('2026-03-11') };
const NEXT_DAY = { from: DAY.to, to: new Date('2026-03-12') };
const at = (time) => new Date(`2026-03-${time}Z`).toISOString();

async function paidOver(shop, { accepted, listed, ended }) {
  const payment = await shop.paid();
  await backdate(system, payment, at(accepted), at(ended));
  shop.provider.update(payment, { created_at: at(listed) });
  return payment;
}

describe("at a period's edge", () => {
  const LIVES = [
    [
      'accepted before and sent in it',
      { accepted: '09T20:00', listed: '10T08:00', ended: '10T08:00' },
    ],
    [
      'accepted in it and sent after',
      { accepted: '10T20:00', listed: '11T08:00', ended: '11T08:00' },
    ],
    ['pending since days before', { accepted: '05T10:00', listed: '05T10:00', ended: '10T08:00' }],
    ['pending until days after', { accepted: '10T10:00', listed: '10T10:00', ended: '15T08:00' }],
    ['dated by a slow clock', { accepted: '10T00:01', listed: '09T23:58', ended: '10T00:01' }],
    ['dated by a fast clock', { accepted: '10T23:59', listed: '11T00:02', ended: '10T23:59' }],
  ];

  test.concurrent.each(LIVES)(
    'a payment %s raises no alarm, and is still checked',
    async (_, life) => {
      const shop = await shopWithoutBalance(system);
      const payment = await paidOver(shop, life);
      const bothDays = async () => [
        ...(await reconcile(system, shop.connection, DAY)),
        ...(await reconcile(system, shop.connection, NEXT_DAY)),
      ];
      expect(await bothDays()).toEqual([]);

      shop.provider.update(payment, { amount: '1' });
      expect(new Set((await bothDays()).map(({ kind }) => kind))).toEqual(
        new Set(['amount_mismatch']),
      );
      expect(await system.admin.openCases({ payment_id: payment.id })).toHaveLength(1);
    },
  );

  test.concurrent("a stranger belongs to one period's run only", async () => {
    const shop = await shopWithoutBalance(system);
    shop.provider.book.push(stranger({ created_at: at('11T00:00') }));
    expect(await reconcile(system, shop.connection, DAY)).toEqual([]);
    expect(await reconcile(system, shop.connection, NEXT_DAY)).toHaveLength(1);
  });

  test.concurrent(
    'money that moved days before its payment was called failed is found',
    async () => {
      const shop = await shopWithoutBalance(system);
      shop.provider.onSend = () => [503, { applied: false }];
      const payment = await shop.reaches(await shop.pay(), 'failed');
      await backdate(system, payment, at('05T10:00'), at('10T08:00'));
      shop.provider.book.push(stranger({ id: payment.id, created_at: at('05T10:00') }));

      expect(await reconcile(system, shop.connection, DAY)).toMatchObject([
        { kind: 'status_mismatch', payment_id: payment.id },
      ]);
    },
  );

  test.concurrent('a repeat made a day after its original is found', async () => {
    const shop = await shopWithoutBalance(system);
    await paidOver(shop, { accepted: '10T08:00', listed: '10T08:00', ended: '10T08:00' });
    const [original] = shop.provider.book;
    shop.provider.book.push({ ...original, provider_id: 'tr_again', created_at: at('11T09:00') });

    expect(await reconcile(system, shop.connection, NEXT_DAY)).toMatchObject([
      { kind: 'duplicate_at_rail', provider_id: 'tr_again' },
    ]);
    await reconcile(system, shop.connection, DAY);
    expect(await system.admin.openCases({ connection_id: shop.connection.id })).toHaveLength(1);
  });
});

describe('no alarm is raised by', () => {
  test.concurrent('payments in flight, whatever the rail shows of them', async () => {
    const shop = await system.shop();
    shop.provider.onLookUp = () => [500, {}];
    for (const fields of [{}, { status: 'pending' }, { status: 'declined' }, { amount: '1001' }]) {
      shop.provider.onSend = (apply) =>
        fields.amount ? apply(fields) : apply(fields) && [500, {}];
      await shop.reaches(await shop.pay(), 'unknown');
    }
    expect(await ended(system, await startRun(system, shop.connection))).toMatchObject({
      discrepancies: [],
      reserve: [{ ours: '0', theirs: '2001', result: 'inconclusive' }],
    });
  });

  test.concurrent(
    'a record with only a provider id, which a payment in flight has yet to learn',
    async () => {
      const shop = await system.shop();
      shop.provider.onSend = shop.provider.onLookUp = () => [500, {}];
      await shop.reaches(await shop.pay(), 'unknown');
      const today = new Date().toISOString();
      const { body } = await system.admin
        .call('post', `/admin/connections/${shop.connection.id}/statements`)
        .type('text/csv')
        .send(`provider_id,amount,currency,date\ntr_1,10.00,USD,${today}\ntr_2,10.01,USD,${today}`);

      expect((await ended(system, body)).discrepancies).toMatchObject([{ provider_id: 'tr_2' }]);
    },
  );

  test.concurrent('payments that complete after each page was read', async () => {
    const shop = await system.shop();
    shop.provider.onList = async (list) => {
      const page = list();
      await shop.paid();
      return page;
    };
    expect(await reconcile(system, shop.connection)).toEqual([]);
  });

  test.concurrent('a list that lags, or whose pages overlap', async () => {
    const shop = await system.shop();
    await shop.paid();
    await declined(shop);
    const pages = [[], shop.provider.book, shop.provider.book];
    shop.provider.onList = () => [
      200,
      { data: pages.shift(), next_cursor: pages.length === 1 ? 'more' : null },
    ];
    expect(await reconcile(system, shop.connection)).toEqual([]);
    expect(pages).toEqual([]);
  });

  test.concurrent('a transfer that becomes final between two readings', async () => {
    const shop = await shopWithoutBalance(system);
    await shop.paid();
    const final = [...shop.provider.book, stranger()];
    const pages = [final.map((transfer) => ({ ...transfer, status: 'confirmed' })), final];
    shop.provider.onList = () => [
      200,
      { data: pages.shift(), next_cursor: pages.length > 0 ? 'more' : null },
    ];
    expect(await reconcile(system, shop.connection)).toMatchObject([
      { kind: 'missing_here', provider_id: 'tr_stranger' },
    ]);
  });
});

describe('the reserve check', () => {
  /** A payment completes between each reading of the rail's balance and of ours. */
  async function busyShop() {
    const shop = await system.shop();
    shop.provider.onBalances = async (answer) => {
      const balances = answer();
      await shop.paid({ amount: '10' });
      return balances;
    };
    return shop;
  }

  test.concurrent('takes traffic between its readings for no difference', async () => {
    const shop = await busyShop();
    expect(await reconcile(system, shop.connection)).toEqual([]);
  });

  test.concurrent(
    'finds a real difference under that traffic, until an adjustment explains it',
    async () => {
      const shop = await busyShop();
      shop.provider.book.push(stranger({ amount: '5000', created_at: at('10T00:00') }));
      expect(await reconcile(system, shop.connection)).toMatchObject([
        { kind: 'balance_mismatch' },
      ]);

      const funding = { currency: 'USD', amount: '5000', direction: 'in', reason: 'Funding.' };
      await system.admin.create('/admin/adjustments', {
        connection_id: shop.connection.id,
        ...funding,
      });
      const cases = () => system.admin.openCases({ connection_id: shop.connection.id });
      await reconcile(system, shop.connection);
      expect(await cases()).toHaveLength(1);
      shop.provider.onBalances = (answer) => answer();
      await reconcile(system, shop.connection);
      expect(await cases()).toEqual([]);
    },
  );

  test.concurrent("gives a rail's balance time to catch up", async () => {
    const shop = await system.shop();
    await shop.paid();
    const stale = [[200, { data: [] }]];
    shop.provider.onBalances = (answer) => stale.pop() ?? answer();
    expect(await reconcile(system, shop.connection)).toEqual([]);
  });

  test.concurrent('allows for the fee of a payout in flight, and for no more', async () => {
    const shop = await system.shop({ limits: { USD: { daily_total: '9000' } } });
    shop.provider.onSend = (apply) => apply({ fee: '30' });
    await shop.paid();
    shop.provider.onSend = (apply) => apply({ fee: '40' }) && [500, {}];
    shop.provider.onLookUp = () => [500, {}];
    const payout = await shop.reaches(await shop.pay({ kind: 'payout', amount: '100' }), 'unknown');

    expect(await reconcile(system, shop.connection)).toEqual([]);
    shop.provider.update(payout, { fee: '500' });
    expect(await reconcile(system, shop.connection)).toMatchObject([{ kind: 'balance_mismatch' }]);
  });
});
