import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Connections } from '../connections/connections.js';
import { requireCurrency } from '../connections/limits.js';
import type { Outcome, ResourceReader } from '../idempotency/idempotent-route.js';
import { FIRST_POSITION } from '../ledger/ledger-sql.js';
import { endOfDay } from '../platform/calendar.js';
import { Database } from '../platform/database/database.js';
import { WriteKind } from '../platform/database/write.js';
import type { Caller } from '../platform/http/caller.js';
import { given, pageOf, type Page } from '../platform/http/page.js';
import { found, Problem } from '../platform/http/problem.js';
import { newId, timeOf } from '../platform/ids.js';
import type { BooksQuery, CreateSettlement } from './requests.js';
import { SettlementLines } from './settlement-lines.js';
import { closingBalance, Settlement, settlementView } from './settlement.entity.js';

/** A caller's "now" may be this far ahead of ours. It is waited for, not refused. */
const CLOCK_SKEW_MS = 5_000;

const insertSettlement = WriteKind.insert<Settlement>('settlements', {
  id: 'text',
  merchantId: 'text',
  connectionId: 'text',
  connectionName: 'text',
  currency: 'text',
  decimals: 'int',
  timezone: 'text',
  number: 'int',
  since: 'timestamptz',
  priorPosition: 'bigint',
  until: 'timestamptz',
  lastPosition: 'bigint',
  scanAfter: 'bigint',
  nextScanAfter: 'bigint',
  openingBalance: 'numeric',
  gross: 'numeric',
  fee: 'numeric',
  lineCount: 'int',
  createdAt: 'timestamptz',
});

@Injectable()
export class Settlements implements ResourceReader {
  constructor(
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly lines: SettlementLines,
  ) {}

  /** It takes no lock. Of two that follow the same settlement, one loses its number and runs again. */
  async close({ connection_id, currency, until: asked }: CreateSettlement): Promise<Outcome> {
    const connection = await this.connections.get(connection_id);
    const { id: connectionId, merchantId, name: connectionName, timezone } = connection;
    const decimals = requireCurrency(connection, currency);
    const until = asked instanceof Date ? asked : endOfDay(asked, timezone);
    await arrivalOf(until);

    const books = { connectionId, merchantId, currency };
    const previous = await this.database.manager.findOne(Settlement, {
      where: books,
      order: { number: 'DESC' },
    });
    if (previous && until <= previous.until) {
      const detail = `${previous.id} has closed the books until ${previous.until.toISOString()}.`;
      throw Problem.conflict('already_settled', detail, { resource_id: previous.id });
    }

    const period = { ...books, ...following(previous), until };
    const tally = await this.lines.tally(period);
    const id = newId('set');
    const particulars = { id, connectionName, decimals, timezone, createdAt: timeOf(id) };
    const settlement = { ...particulars, ...period, ...tally };
    return {
      resourceId: id,
      body: settlementView(settlement),
      location: `/admin/settlements/${id}`,
      writes: [insertSettlement.of(settlement)],
      audit: { connection_id, currency, until },
      explain: () => undefined,
    };
  }

  /** A merchant finds only its own, and an operator anyone's. */
  async find(caller: Caller, id: string): Promise<Settlement> {
    const where = caller.role === 'merchant' ? { id, merchantId: caller.id } : { id };
    return found(await this.database.manager.findOneBy(Settlement, where), 'settlement');
  }

  async current(caller: Caller, id: string): Promise<object> {
    return settlementView(await this.find(caller, id));
  }

  /** Null lists every merchant's. */
  list(merchantId: string | null, filters: BooksQuery): Promise<Page<object>> {
    const { connection_id: connectionId, currency } = filters;
    const owner = merchantId === null ? {} : { merchantId };
    const query = this.database.manager
      .createQueryBuilder(Settlement, 's')
      .where({ ...owner, ...given({ connectionId, currency }) });
    return pageOf(query, filters, settlementView);
  }
}

function following(previous: Settlement | null) {
  return {
    number: (previous?.number ?? 0) + 1,
    since: previous?.until ?? null,
    priorPosition: previous?.lastPosition ?? FIRST_POSITION,
    scanAfter: previous?.nextScanAfter ?? FIRST_POSITION,
    openingBalance: previous ? closingBalance(previous) : 0n,
  };
}

async function arrivalOf(until: Date): Promise<void> {
  const aheadMs = until.getTime() - Date.now();
  if (aheadMs > CLOCK_SKEW_MS) {
    const detail = `is ${until.toISOString()}, which is still to come. Only a period that has ended can be closed.`;
    throw Problem.invalid({ field: 'until', detail });
  }
  if (aheadMs > 0) await sleep(aheadMs);
}
