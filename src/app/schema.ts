import { migrations } from '../../migrations/index.js';
import { Adjustment } from '../accounting/adjustment.entity.js';
import { Settlement } from '../accounting/settlement.entity.js';
import { Case } from '../cases/case.entity.js';
import { Connection } from '../connections/connection.entity.js';
import { Event } from '../events/event.entity.js';
import { ApiKey } from '../merchants/api-key.entity.js';
import { Merchant } from '../merchants/merchant.entity.js';
import { Operator } from '../merchants/operator.entity.js';
import { Operation } from '../payments/operation.entity.js';
import type { Schema } from '../platform/database/database.js';
import { Discrepancy } from '../reconciliation/discrepancy.entity.js';
import { Reconciliation } from '../reconciliation/reconciliation.entity.js';
import { AuditEntry } from '../timeline/audit-entry.entity.js';
import { DeliveryAttempt } from '../webhooks/delivery-attempt.entity.js';
import { Endpoint } from '../webhooks/endpoint.entity.js';

export const schema: Schema = {
  entities: [
    Adjustment,
    ApiKey,
    AuditEntry,
    Case,
    Connection,
    Discrepancy,
    DeliveryAttempt,
    Endpoint,
    Event,
    Merchant,
    Operation,
    Operator,
    Reconciliation,
    Settlement,
  ],
  migrations,
};
