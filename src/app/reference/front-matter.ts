import { VERSION } from '../version.js';

const INTRODUCTION = `
One payment intent moves money at most once.

- Send \`Authorization: Bearer KEY\`. An operator's key opens \`/admin\` and \`/metrics\`, and a merchant's the rest.
- Give each intent one \`Idempotency-Key\`, and keep it through every time-out, 401, 429 and 5xx.
- An amount is a whole number of the currency's smallest unit, as a string of digits. A request may also give a JSON integer up to 2^53−1.
- In a request, \`null\` is the same as an absent field, and an unknown field is an error. Answers may gain fields.
- Lists are newest first, unless a route says otherwise.
`;

/** In the order in which /docs shows them. */
const TAGS = {
  Payments: 'Charges, payouts and refunds.',
  Events: 'What has happened, as a list or a feed.',
  Webhooks: 'Where events are sent, and how each delivery went.',
  Books: 'Balances and settlements.',
  'Admin: investigation': 'Finding a payment, and the story of what happened to it.',
  'Admin: cases': 'The work list.',
  'Admin: manual actions': 'Each needs a reason, and is in the timeline and the audit log.',
  'Admin: connections': "Merchants' accounts on the rails.",
  'Admin: webhooks': "Every merchant's endpoints and deliveries.",
  'Admin: books': 'Balances, the ledger, adjustments and settlements.',
  'Admin: reconciliation': "Comparing the books with a rail's, or with a statement.",
  'Admin: accounts': 'Merchants, operators and their API keys.',
  'Admin: overview': 'Volume and backlog, across all merchants.',
  Notices: "Where providers' own webhooks arrive.",
  Health: 'For load balancers and monitoring.',
};

export const FRONT_MATTER = {
  openapi: '3.1.0',
  info: {
    title: 'payonce',
    version: VERSION,
    description: INTRODUCTION.trim(),
    license: { name: 'MIT', identifier: 'MIT' },
  },
  servers: [{ url: '/' }],
  tags: Object.entries(TAGS).map(([name, description]) => ({ name, description })),
};

export const SECURITY_SCHEMES = {
  merchantKey: { type: 'http', scheme: 'bearer', description: "A merchant's API key." },
  operatorKey: { type: 'http', scheme: 'bearer', description: "An operator's API key." },
};
