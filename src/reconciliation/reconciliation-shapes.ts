import {
  anyObject,
  boolean,
  count,
  currency,
  exampleId,
  id,
  list,
  Model,
  object,
  oneOf,
  page,
  signedAmount,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import { DISCREPANCY_KINDS, type discrepancyView } from './discrepancy.entity.js';
import {
  RUN_STATUSES,
  STAGES,
  type reconciliationView,
  type Reserve,
} from './reconciliation.entity.js';

type View = ViewOf<typeof reconciliationView>;

const RESERVE = object<Reserve>({
  currency,
  ours: signedAmount,
  theirs: signedAmount,
  result: oneOf(['agrees', 'differs', 'inconclusive']),
});

export const RECONCILIATION = new Model<View>(
  'Reconciliation',
  "One comparison of a connection's operations with the other side's records.",
  {
    id: id('rec'),
    status: oneOf(RUN_STATUSES),
    merchant_id: id('mer'),
    connection_id: id('con'),
    source: oneOf(['rail', 'statement']),
    daily: boolean.about('Whether payonce started it by itself.'),
    from: time.like('2027-01-01T00:00:00.000Z'),
    to: time.like('2027-01-02T00:00:00.000Z'),
    currency: currency.orNull().about('Set for a statement that covers only one.'),
    progress: object<View['progress']>({
      stage: oneOf(STAGES.rail).orNull().like('comparing'),
      records_read: count,
      operations_compared: count,
      look_ups: count.like(0),
    }),
    discrepancy_count: count.like(0),
    fees_not_booked: count.like(0).about('Operations whose fee only the other side shows.'),
    reserve: list(RESERVE).orNull().about("Our balances beside the rail's."),
    error: text().orNull().about('Why it failed.'),
    created_at: time,
    ended_at: time.orNull(),
  },
);

export const RECONCILIATIONS = page(RECONCILIATION);

export const DISCREPANCIES = page(
  new Model<ViewOf<typeof discrepancyView>>('Discrepancy', 'A difference, as one run saw it.', {
    id: id('dis'),
    kind: oneOf(DISCREPANCY_KINDS),
    summary: text('It completed here, and the rail has no record of it.'),
    payment_id: id('pay').orNull().like(exampleId('pay')),
    refund_id: id('ref').orNull(),
    provider_id: text().orNull().like('tr_81f3'),
    ours: anyObject.orNull().like({ status: 'completed', amount: '15000', currency: 'KRW' }),
    theirs: anyObject.orNull(),
    cleared_by: id('rec').orNull().about('The later run that found it gone.'),
  }),
);
