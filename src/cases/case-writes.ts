import { WriteKind, type Write } from '../platform/database/write.js';
import { newId } from '../platform/ids.js';
import type { Case } from './case.entity.js';

type CaseKey = Pick<Case, 'merchantId' | 'kind' | 'subject'>;
export type NewCase = CaseKey &
  Pick<Case, 'summary'> &
  Partial<Pick<Case, 'connectionId' | 'paymentId'>>;

const insertCase = WriteKind.insert<NewCase & Pick<Case, 'id' | 'openedAt'>>(
  'cases',
  {
    id: 'text',
    merchantId: 'text',
    kind: 'text',
    subject: 'text',
    connectionId: 'text',
    paymentId: 'text',
    summary: 'text',
    openedAt: 'timestamptz',
  },
  'ON CONFLICT (subject, merchant_id, kind) WHERE closed_at IS NULL DO NOTHING',
);

const closeOpenCase = new WriteKind<CaseKey & { reason: string }>({
  name: 'close_case',
  columns: { merchantId: 'text', kind: 'text', subject: 'text', reason: 'text' },
  sql: (rows) => `
    UPDATE cases c SET closed_at = now(), close_reason = r.reason
    FROM ${rows} r
    WHERE (c.subject, c.merchant_id, c.kind) = (r.subject, r.merchant_id, r.kind)
      AND c.closed_at IS NULL`,
});

/** Does nothing if the subject already has such a case open. */
export function openCase(newCase: NewCase): Write {
  return insertCase.of({ ...newCase, id: newId('case'), openedAt: new Date() });
}

/** Does nothing if the subject has no such case open. */
export function closeCase(key: CaseKey, reason: string): Write {
  const { merchantId, kind, subject } = key;
  return closeOpenCase.of({ merchantId, kind, subject, reason });
}
