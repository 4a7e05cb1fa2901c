import supertest from 'supertest';
import { eventually } from '../../support/eventually.js';
import { FaultProxy } from '../../support/fault-proxy.js';
import { TossSimulator } from './simulator.js';

export const isConfirm = ({ path }) => path === '/v1/payments/confirm';
export const isCancel = ({ path }) => path.endsWith('/cancel');
export const isRead = ({ method, path }) => method === 'GET' && path.startsWith('/v1/payments/');

/** What a shop sends payonce when the buyer comes back from Toss. */
export function paymentFor({ paymentKey, orderId, totalAmount, currency }) {
  const source = { payment_key: paymentKey };
  return { amount: String(totalAmount), currency, reference: orderId, source };
}

/** A merchant with a Toss account of its own, which it reaches through a proxy that can spoil calls. */
export async function tossShop(system, settings = {}) {
  const toss = await new TossSimulator().start();
  const proxy = await new FaultProxy().start(toss.url);
  system.onStop(() => Promise.all([proxy.stop(), toss.stop()]));
  const { account } = toss;
  const merchant = await system.merchant({
    rail: 'toss',
    settings: { secret_key: toss.secretKey, base_url: proxy.url, ...settings },
  });
  const notify = (body) =>
    supertest(merchant.connection.notice_url).post('').send(body).expect(200);

  return Object.assign(merchant, {
    toss,
    account,
    proxy,
    notify,

    /** A buyer authenticates, and the shop asks for the payment. `order` is Toss's own object. */
    async checkout(particulars = {}, fields = {}) {
      const order = account.authenticate(particulars);
      return { order, payment: await merchant.pay({ ...paymentFor(order), ...fields }) };
    },

    async sale(particulars = {}, fields = {}) {
      const { order, payment } = await this.checkout(particulars, fields);
      return { order, payment: await merchant.reaches(payment, 'completed') };
    },

    notifyOf: (order) => notify({ eventType: 'PAYMENT_STATUS_CHANGED', data: order }),

    shows: (operation, fields) =>
      eventually(async () => {
        const now = await merchant.current(operation);
        expect(now).toMatchObject(fields);
        return now;
      }),

    async failure(operation) {
      return (await merchant.reaches(operation, 'failed')).failure;
    },

    async balance() {
      return (await merchant.read('/balances')).data[0]?.balance;
    },

    cases: () => system.admin.openCases({ merchant_id: merchant.id }),
    caseOpens: (kind) => system.admin.caseOpens({ merchant_id: merchant.id, kind }),
    change: (changes) =>
      system.admin.patch(`/admin/connections/${merchant.connection.id}`, { settings: changes }),
  });
}
