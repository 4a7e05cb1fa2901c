import {
  amount,
  anyId,
  count,
  currency,
  exampleId,
  id,
  list,
  Model,
  object,
  oneOf,
  page,
  Shape,
  signedAmount,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import type { adjustmentView } from './adjustment.entity.js';
import type { balanceList } from './balance-list.js';
import type { PaymentEntries } from './payment-entries.js';
import { COLUMNS, type lineView } from './settlement-formats.js';
import type { settlementView } from './settlement.entity.js';

const account = oneOf([
  'customers',
  'balance',
  'pending_in',
  'pending_out',
  'expected',
  'fees',
  'adjustments',
]);
const entryType = oneOf([
  'charge',
  'refund',
  'payout',
  'fee',
  'reversal',
  'adjustment',
  'in_flight',
  'released',
]);

export const BALANCES = page(
  new Model<ViewOf<typeof balanceList>['data'][number]>(
    'Balance',
    "A connection's money in one currency.",
    {
      connection: text('sandbox'),
      connection_id: id('con'),
      currency,
      balance: signedAmount.about('Charges less refunds, payouts and fees, with corrections.'),
      pending_in: amount.like('0').about('Charges that are not final.'),
      pending_out: amount.like('0').about('Payouts and refunds that are not final.'),
    },
  ),
);

export const LEDGER_ENTRIES = page(
  new Model<ViewOf<PaymentEntries['of']>['data'][number]>(
    'LedgerEntry',
    'An amount that left one account and entered another.',
    {
      at: time,
      type: entryType,
      operation_id: anyId,
      from: account,
      to: account.like('balance'),
      amount,
      currency,
    },
  ),
);

export const ADJUSTMENT = new Model<ViewOf<typeof adjustmentView>>(
  'Adjustment',
  'Money that entered or left by no payment.',
  {
    id: id('adj'),
    merchant_id: id('mer'),
    connection_id: id('con'),
    direction: oneOf(['out', 'in']),
    amount,
    currency,
    reason: text('Paid out to the bank.'),
    actor: text('on-call'),
    created_at: time,
  },
);

export const ADJUSTMENTS = page(ADJUSTMENT);

const sums = {
  gross: signedAmount.about('Negative when money left.'),
  fee: signedAmount.like('450'),
  net: signedAmount.like('14550'),
};

export const SETTLEMENT_SUMMARY = new Model<ViewOf<typeof settlementView>>(
  'SettlementSummary',
  "A closed period of one connection's books in one currency, without its lines.",
  {
    id: id('set'),
    merchant_id: id('mer'),
    connection: text('sandbox'),
    connection_id: id('con'),
    currency,
    number: count.about('Counts from 1 for each connection and currency.'),
    since: time.orNull().about('The `until` of the one before.'),
    until: time.like('2027-01-03T00:00:00.000Z'),
    timezone: text('UTC'),
    opening_balance: signedAmount.like('0'),
    ...sums,
    closing_balance: sums.net,
    line_count: count,
    created_at: time.like('2027-01-03T00:05:00.000Z'),
  },
);

export const SETTLEMENT_SUMMARIES = page(SETTLEMENT_SUMMARY);

const LINE = object<ViewOf<typeof lineView>>({
  date: new Shape({ type: 'string', format: 'date' }, '2027-01-02'),
  at: time,
  type: entryType,
  source_id: anyId.about('The payment, refund or adjustment.'),
  payment_id: id('pay').orNull().like(anyId.example),
  reference: text().orNull().like('order-1042'),
  provider_id: text().orNull().like('tr_81f3'),
  ...sums,
});

const CSV = [
  COLUMNS.join(),
  ',opening_balance,,,,,,0,KRW,',
  `2027-01-02,charge,order-1042,tr_81f3,15000,450,14550,14550,KRW,${exampleId('pay')}`,
  ',closing_balance,,,,,,14550,KRW,',
];

/** How the routes that download a settlement are documented. */
export const SETTLEMENT_DOWNLOAD = {
  description: 'The JSON is in smallest units. The CSV is in major units, and opens in Excel.',
  answer: new Model<object>('Settlement', 'A closed period with its lines. It never changes.', {
    ...SETTLEMENT_SUMMARY.fields,
    lines: list(LINE),
  }),
  formats: { 'text/csv': CSV.join('\r\n') },
};
