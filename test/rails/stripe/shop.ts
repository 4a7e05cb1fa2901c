import supertest from 'supertest';
import { FaultProxy } from '../../support/fault-proxy.js';
import { VISA } from './account.js';
import { StripeSimulator } from './simulator.js';

/** A new merchant on the `stripe` rail, with an account of its own behind a proxy. */
export async function stripeShop(system, settings = {}) {
  const stripe = await new StripeSimulator().start();
  const proxy = await new FaultProxy().start(stripe.url);
  system.onStop(() => Promise.all([proxy.stop(), stripe.stop()]));
  const shop = await system.merchant({
    rail: 'stripe',
    settings: { ...stripe.settings(proxy.url), ...settings },
  });
  return Object.assign(shop, {
    stripe,
    proxy,
    charge: (payment_method = VISA, { source = {}, ...fields } = {}) =>
      shop.pay({ source: { payment_method, ...source }, ...fields }),
    charged: async (fields = {}) => shop.reaches(await shop.charge(VISA, fields), 'completed'),
    cases: () => system.admin.openCases({ merchant_id: shop.id }),
    caseOpens: (kind) => system.admin.caseOpens({ merchant_id: shop.id, kind }),

    /** Sends Stripe's event about an object to the connection's notice URL. */
    notify(object, signing = {}) {
      const { body, signature } = stripe.event(object, signing);
      return supertest(shop.connection.notice_url)
        .post('')
        .type('json')
        .set('Stripe-Signature', signature)
        .send(body);
    },

    async events({ id }) {
      const sql = 'SELECT type FROM events WHERE operation_id = $1 ORDER BY id';
      return (await system.database.query(sql, [id])).map(({ type }) => type);
    },

    async balance() {
      return (await shop.read('/balances')).data[0].balance;
    },
  });
}
