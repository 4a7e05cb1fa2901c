import { Column, Entity, PrimaryColumn } from 'typeorm';
import { WriteKind, type Write } from '../platform/database/write.js';
import type { Caller } from '../platform/http/caller.js';
import { newId } from '../platform/ids.js';

/** One change that an operator made. */
@Entity('audit_entries')
export class AuditEntry {
  @PrimaryColumn('text') id!: string;
  @Column('text') operatorId!: string;
  @Column('text') actor!: string;
  @Column('text') action!: string;
  @Column('text') resourceId!: string;
  @Column('text', { nullable: true }) reason!: string | null;
  @Column('jsonb', { nullable: true }) details!: object | null;
  @Column('text') requestId!: string;
  @Column('timestamptz') at!: Date;
}

const appendAuditEntry = WriteKind.insert<AuditEntry>('audit_entries', {
  id: 'text',
  operatorId: 'text',
  actor: 'text',
  action: 'text',
  resourceId: 'text',
  reason: 'text',
  details: 'jsonb',
  requestId: 'text',
  at: 'timestamptz',
});

export function audit(
  operator: Caller,
  entry: Omit<AuditEntry, 'id' | 'operatorId' | 'actor' | 'at'>,
): Write {
  const who = { operatorId: operator.id, actor: operator.name };
  return appendAuditEntry.of({ ...entry, ...who, id: newId('aud'), at: new Date() });
}

export function auditEntryView(entry: AuditEntry) {
  return {
    id: entry.id,
    at: entry.at,
    actor: entry.actor,
    operator_id: entry.operatorId,
    action: entry.action,
    resource_id: entry.resourceId,
    reason: entry.reason,
    details: entry.details,
    request_id: entry.requestId,
  };
}
