import { Body, Controller, Get, Post, Req } from '@nestjs/common';
import { ApiQuery, ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import { Connections } from '../connections/connections.js';
import type { Outcome, Plan } from '../idempotency/idempotent-route.js';
import { Idempotent } from '../idempotency/idempotent.decorator.js';
import { Access } from '../merchants/access.guard.js';
import { Committer } from '../platform/database/committer.js';
import { Database } from '../platform/database/database.js';
import { CurrentCall, type Call } from '../platform/http/caller.js';
import { given, pageOf, PageQuery } from '../platform/http/page.js';
import { preferredWaitMs } from '../platform/http/prefer.js';
import { Problem } from '../platform/http/problem.js';
import { IsId, IsOneOf, IsText, IsTime } from '../platform/input/fields.js';
import { IdParam, ParsedQuery } from '../platform/input/parameters.js';
import { Documented } from '../platform/reference/documented.js';
import { exampleId } from '../platform/reference/shape.js';
import {
  Discrepancy,
  DISCREPANCY_KINDS,
  discrepancyView,
  type DiscrepancyKind,
} from '../reconciliation/discrepancy.entity.js';
import { ReconciliationReader } from '../reconciliation/reconciliation-reader.js';
import {
  DISCREPANCIES,
  RECONCILIATION,
  RECONCILIATIONS,
} from '../reconciliation/reconciliation-shapes.js';
import {
  Reconciliation,
  reconciliationView,
  RUN_STATUSES,
  type RunStatus,
} from '../reconciliation/reconciliation.entity.js';
import { pageWriter } from '../reconciliation/records.js';
import { newRun, start } from '../reconciliation/run-writes.js';
import { BATCH } from '../reconciliation/stages/step.js';
import { readStatement } from '../reconciliation/statements/statement.js';
import {
  essenceOf,
  readUpload,
  StatementOptions,
  StatementUpload,
} from '../reconciliation/statements/upload.js';

const optional = true;

class CreateReconciliation {
  @IsId({ prefix: 'con' })
  connection_id!: string;

  @IsTime()
  from!: Date;

  @IsTime({ description: 'Excluded.' })
  to!: Date;

  @IsText({ max: 1000, optional, description: 'For the audit log.' })
  reason?: string;
}

class ReconciliationQuery extends PageQuery {
  @IsId({ prefix: 'con', optional })
  connection_id?: string;

  @IsId({ prefix: 'mer', optional })
  merchant_id?: string;

  @IsOneOf(RUN_STATUSES, { optional })
  status?: RunStatus;
}

class DiscrepancyQuery extends PageQuery {
  @IsOneOf(DISCREPANCY_KINDS, { optional })
  kind?: DiscrepancyKind;
}

@ApiTags('Admin: reconciliation')
@Access('viewer')
@Controller('admin')
export class ReconciliationsController {
  constructor(
    private readonly committer: Committer,
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly reader: ReconciliationReader,
  ) {}

  @Post('reconciliations')
  @Access('operator')
  @Idempotent({
    operation: 'reconciliations.create',
    request: CreateReconciliation,
    resource: ReconciliationReader,
    key: 'optional',
    status: 201,
  })
  @Documented('adminCreateReconciliation', 'Compare a period with the rail', {
    description: 'It runs in the background.',
    answer: RECONCILIATION,
    example: {
      connection_id: exampleId('con'),
      from: '2027-01-01T00:00:00Z',
      to: '2027-01-02T00:00:00Z',
    },
    refusals: ['not_found'],
  })
  async create(@Body() { connection_id, from, to }: CreateReconciliation): Promise<Plan> {
    if (to <= from) throw Problem.invalid({ field: 'to', detail: 'must be later than from.' });
    return started(newRun(await this.connections.get(connection_id), 'rail', { from, to }));
  }

  @Post('connections/:id/statements')
  @Access('operator')
  @ApiQuery({ type: StatementOptions })
  @Idempotent({
    operation: 'statements.create',
    request: StatementUpload,
    resource: ReconciliationReader,
    key: 'optional',
    status: 201,
    read: readUpload,
    essence: essenceOf,
  })
  @Documented('adminImportStatement', "Compare with a provider's statement", {
    description:
      'A CSV file of up to 16 MiB, in major units. The days that it covers are compared.',
    answer: RECONCILIATION,
    upload: {
      type: 'text/csv',
      example: 'provider_id,amount,currency,date\ntr_81f3,15000,KRW,2027-01-02',
    },
  })
  async importStatement(
    @IdParam('con') id: string,
    @Body() upload: StatementUpload,
  ): Promise<Plan> {
    const connection = await this.connections.get(id);
    const { records, period } = await readStatement(upload, connection);
    const run = newRun(connection, 'statement', period);
    run.currency = upload.currency ?? null;
    run.progress.records = records.length;
    // The rows commit with the run and its key, so a statement is never half imported.
    return async (manager) => {
      const write = pageWriter(run.id);
      for (let first = 0; first < records.length; first += BATCH) {
        await this.committer.writeIn(manager, records.slice(first, first + BATCH).map(write));
      }
      return started(run);
    };
  }

  @Get('reconciliations')
  @Documented('adminListReconciliations', 'List reconciliations', { answer: RECONCILIATIONS })
  list(@ParsedQuery() filters: ReconciliationQuery) {
    const { connection_id: connectionId, merchant_id: merchantId, status } = filters;
    const query = this.database.manager
      .createQueryBuilder(Reconciliation, 'r')
      .where(given({ connectionId, merchantId, status }));
    return pageOf(query, filters, reconciliationView);
  }

  @Get('reconciliations/:id')
  @Documented('adminGetReconciliation', 'Read a reconciliation', {
    answer: RECONCILIATION,
    waits: true,
  })
  get(@CurrentCall() { caller }: Call, @IdParam('rec') id: string, @Req() request: Request) {
    return this.reader.awaited(caller, id, preferredWaitMs(request) ?? 0);
  }

  @Get('reconciliations/:id/discrepancies')
  @Documented('adminListDiscrepancies', 'List what a reconciliation found', {
    answer: DISCREPANCIES,
  })
  async discrepancies(
    @CurrentCall() { caller }: Call,
    @IdParam('rec') id: string,
    @ParsedQuery() filters: DiscrepancyQuery,
  ) {
    // A run that does not exist must not look like a clean one.
    const { id: reconciliationId } = await this.reader.current(caller, id);
    const query = this.database.manager
      .createQueryBuilder(Discrepancy, 'd')
      .where(given({ reconciliationId, kind: filters.kind }));
    return pageOf(query, filters, discrepancyView);
  }
}

function started(run: Reconciliation): Outcome {
  const body = reconciliationView(run);
  return {
    resourceId: run.id,
    body,
    writes: start(run),
    location: `/admin/reconciliations/${run.id}`,
    audit: { connection_id: body.connection_id, from: body.from, to: body.to },
  };
}
