import { describeConformance } from '../conformance.js';
import { isCancel, isConfirm, isRead, paymentFor } from './shop.js';
import { TossSimulator } from './simulator.js';

/** What each account's proxy has been sent, to tell a read before a call from a look-up after it. */
const sent = new Map();
const noting = (name, matches) => (request) =>
  matches(request) && sent.set(`${name} ${request.headers.authorization}`, true);
const readAfter = (name) => (request) =>
  isRead(request) && sent.has(`${name} ${request.headers.authorization}`);

describeConformance('toss', {
  async newAccount() {
    const toss = await new TossSimulator().start();
    const order = toss.account.authenticate();
    // The idempotency key must be enough by itself.
    toss.account.checksBalance = false;
    return {
      url: toss.url,
      connection: (base_url) => ({
        rail: 'toss',
        settings: { secret_key: toss.secretKey, base_url, timeout_ms: 10_000 },
      }),
      payment: () => paymentFor(order),
      effects: ({ kind }) =>
        toss.account.movements(order).filter((moved) => moved < 0 === (kind === 'refund')).length,
      stop: () => toss.stop(),
    };
  },
  calls: [
    { name: 'read before confirm', of: 'payment', matches: isRead },
    { name: 'confirm', of: 'payment', matches: noting('confirm', isConfirm) },
    { name: 'confirm look-up', of: 'payment', matches: readAfter('confirm'), after: 'confirm' },
    { name: 'read before cancel', of: 'refund', matches: isRead },
    { name: 'cancel', of: 'refund', matches: noting('cancel', isCancel) },
    { name: 'cancel look-up', of: 'refund', matches: readAfter('cancel'), after: 'cancel' },
  ],
});
