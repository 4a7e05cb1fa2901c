import {
  anyId,
  id,
  Model,
  oneOf,
  page,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import { CASE_KINDS } from './case-kinds.js';
import type { caseView } from './case.entity.js';

export const CASE = new Model<ViewOf<typeof caseView>>(
  'Case',
  'A problem that needs an operator.',
  {
    id: id('case'),
    kind: oneOf(CASE_KINDS),
    status: oneOf(['open', 'closed']),
    summary: text('The provider has no look-up.'),
    subject_id: anyId.about('What has the problem: an operation, a connection, an endpoint.'),
    merchant_id: id('mer'),
    connection_id: id('con').orNull(),
    payment_id: id('pay').orNull(),
    opened_at: time,
    closed_at: time.orNull(),
    closed_by: text().orNull().about("The operator's name. Null if it closed by itself."),
    close_reason: text().orNull(),
  },
);

export const CASES = page(CASE);
