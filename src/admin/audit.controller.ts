import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Access } from '../merchants/access.guard.js';
import { Database } from '../platform/database/database.js';
import { given, pageOf, PageQuery } from '../platform/http/page.js';
import { IsId } from '../platform/input/fields.js';
import { ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { AuditEntry, auditEntryView } from '../timeline/audit-entry.entity.js';
import { AUDIT_ENTRIES } from './investigation-shapes.js';

class AuditQuery extends PageQuery {
  @IsId({ optional: true })
  resource_id?: string;

  @IsId({ prefix: 'opr', optional: true })
  operator_id?: string;
}

@ApiTags('Admin: investigation')
@Access('viewer')
@Controller('admin/audit')
export class AuditController {
  constructor(private readonly database: Database) {}

  @Get()
  @Documented('adminListAuditEntries', "List operators' changes", { answer: AUDIT_ENTRIES })
  list(@ParsedQuery() filters: AuditQuery) {
    const query = this.database.manager
      .createQueryBuilder(AuditEntry, 'a')
      .where(given({ resourceId: filters.resource_id, operatorId: filters.operator_id }));
    return pageOf(query, filters, auditEntryView);
  }
}
