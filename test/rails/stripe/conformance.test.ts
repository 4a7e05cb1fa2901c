import { describeConformance } from '../conformance.js';
import { VISA } from './account.js';
import { call, StripeSimulator } from './simulator.js';

describeConformance('stripe', {
  async newAccount() {
    const stripe = await new StripeSimulator().start();
    return {
      url: stripe.url,
      connection: (url) => ({ rail: 'stripe', settings: stripe.settings(url) }),
      payment: () => ({ amount: '1000', currency: 'USD', source: { payment_method: VISA } }),
      effects: (operation) => stripe.effects(operation),
      stop: () => stripe.stop(),
    };
  },
  calls: [
    { name: 'create', of: 'payment', matches: call('create') },
    { name: 'confirm', of: 'payment', matches: call('confirm') },
    { name: 'intent look-up', of: 'payment', matches: call('readIntent'), after: 'confirm' },
    { name: 'refund', of: 'refund', matches: call('refund') },
    { name: 'refund look-up', of: 'refund', matches: call('listRefunds'), after: 'refund' },
  ],
});
