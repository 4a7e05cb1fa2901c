import { HttpProvider } from '../support/http-provider.js';
import { describeConformance } from './conformance.js';

const sends = (kind) => (request) =>
  request.method === 'POST' && JSON.parse(request.text).kind === kind;
const looksUp = (prefix) => (request) => request.path.startsWith(`/transfers/${prefix}_`);

describeConformance('http', {
  async newAccount() {
    const provider = await new HttpProvider().start();
    return {
      url: provider.url,
      connection: (url) => ({
        rail: 'http',
        settings: { ...provider.settings(url), timeout_ms: 3000 },
      }),
      payment: () => ({ amount: '1000', currency: 'USD' }),
      effects: (operation) => provider.effects(operation).length,
      stop: () => provider.stop(),
    };
  },
  calls: [
    { name: 'charge', of: 'payment', matches: sends('charge') },
    { name: 'charge look-up', of: 'payment', matches: looksUp('pay'), after: 'charge' },
    { name: 'refund', of: 'refund', matches: sends('refund') },
    { name: 'refund look-up', of: 'refund', matches: looksUp('ref'), after: 'refund' },
  ],
});
