import { ADMIN_PAYMENT, status } from '../payments/operation-shapes.js';
import {
  amount,
  anyId,
  anyObject,
  currency,
  either,
  id,
  list,
  Model,
  object,
  oneOf,
  page,
  text,
  time,
  type Fields,
  type ViewOf,
} from '../platform/reference/shape.js';
import type { auditEntryView } from '../timeline/audit-entry.entity.js';
import type { Entry } from '../timeline/timeline.js';
import { SEARCHED, type Search } from './search.js';

export const MATCHES = page(
  new Model<ViewOf<Search['find']>[number]>('Match', 'A payment that a search found.', {
    payment_id: id('pay'),
    merchant_id: id('mer'),
    connection_id: id('con'),
    matched: oneOf(SEARCHED).like('reference').about('What the text turned out to be.'),
    status,
    amount,
    currency,
    reference: text().orNull().like('order-1042'),
  }),
);

type Particulars<Kind> = Omit<Extract<Entry, { kind: Kind }>, keyof Entry>;

function entry<Kind extends Entry['kind']>(kinds: Kind[], fields: Fields<Particulars<Kind>>) {
  return object<object>({
    at: time,
    kind: oneOf(kinds),
    summary: text('Accepted a charge of 15000 KRW.'),
    operation_id: anyId.about('The payment, or one of its refunds.'),
    request_id: id('req').orNull(),
    attempt_id: anyId.optional(),
    evidence: anyObject.optional(),
    ...fields,
  });
}

const ENTRY = either(
  entry(['acceptance', 'attempt', 'observation'], {}),
  entry(['transition'], { from: text(), to: text() }),
  entry(['webhook'], { event_id: id('evt'), endpoint_id: id('whe') }),
  entry(['manual'], { action: text(), actor: text(), operator_id: id('opr'), reason: text() }),
);

export const TIMELINE = new Model<object>('Timeline', 'The story of a payment and its refunds.', {
  payment: ADMIN_PAYMENT,
  next_step: object<object>({ action: text(), at: time })
    .orNull()
    .about('What a worker will do next, and when.'),
  data: list(ENTRY).about('Oldest first.'),
  next_cursor: text().orNull(),
});

export const AUDIT_ENTRIES = page(
  new Model<ViewOf<typeof auditEntryView>>('AuditEntry', 'One change that an operator made.', {
    id: id('aud'),
    at: time,
    actor: text('on-call'),
    operator_id: id('opr'),
    action: text('payments.recheck'),
    resource_id: anyId,
    reason: text().orNull().like('The provider is back.'),
    details: anyObject.orNull(),
    request_id: id('req'),
  }),
);
