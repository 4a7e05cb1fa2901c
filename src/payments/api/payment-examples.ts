const order = { amount: '15000', currency: 'KRW', reference: 'order-1042' };

export const PAYMENT_EXAMPLES = {
  'A charge': order,
  'A lost answer in the sandbox': {
    ...order,
    reference: 'order-1043',
    source: { simulate: 'lost_response' },
  },
  'A Toss charge': { ...order, connection: 'toss', source: { payment_key: 'tgen_20270102' } },
  'A Stripe charge': {
    amount: '1050',
    currency: 'USD',
    connection: 'stripe',
    source: { payment_method: 'pm_card_visa' },
  },
  'An Ethereum payout': {
    kind: 'payout',
    amount: '1000000000000000',
    currency: 'ETH',
    connection: 'ethereum',
    destination: { address: '0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed' },
  },
};
