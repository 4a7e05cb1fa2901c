import { Injectable } from '@nestjs/common';
import type { ResourceReader } from '../idempotency/idempotent-route.js';
import { Database } from '../platform/database/database.js';
import { ownedBy, type Caller } from '../platform/http/caller.js';
import { DEFAULT_LIMIT, given, type Page } from '../platform/http/page.js';
import { found, Problem } from '../platform/http/problem.js';
import { cursorAt, placeOf, START, type EventQuery } from './event-query.js';
import { Event, eventView } from './event.entity.js';

@Injectable()
export class EventReader implements ResourceReader {
  constructor(private readonly database: Database) {}

  async get(caller: Caller, id: string): Promise<Event> {
    const event = await this.database.manager.findOneBy(Event, { id, ...ownedBy(caller) });
    return found(event, 'event');
  }

  async current(caller: Caller, id: string): Promise<object> {
    return eventView(caller, await this.get(caller, id));
  }

  list(caller: Caller, filters: EventQuery): Promise<Page<object>> {
    if (filters.after === undefined) return this.newestFirst(caller, filters);
    if (filters.cursor !== undefined) {
      throw Problem.invalid({ field: 'cursor', detail: 'cannot be used together with after.' });
    }
    return this.feed(caller, filters, filters.after || START);
  }

  /** It stops at the watermark, behind which no transaction can still commit an event. */
  private async feed(caller: Caller, filters: EventQuery, after: string): Promise<Page<object>> {
    const events = await this.matching(caller, filters, 'ASC')
      .andWhere('(e.position, e.id) > (:position, :id)', placeOf(after))
      .andWhere('e.position < (SELECT commit_watermark())')
      .limit(filters.limit ?? DEFAULT_LIMIT)
      .getMany();
    const last = events.at(-1);
    const data = events.map((event) => eventView(caller, event));
    return { data, next_cursor: last ? cursorAt(last) : after };
  }

  private async newestFirst(caller: Caller, filters: EventQuery): Promise<Page<object>> {
    const { cursor, limit = DEFAULT_LIMIT } = filters;
    const query = this.matching(caller, filters, 'DESC').limit(limit + 1);
    if (cursor) query.andWhere('(e.position, e.id) < (:position, :id)', placeOf(cursor));
    const events = await query.getMany();
    const last = events.length > limit ? events[limit - 1] : undefined;
    return {
      data: events.slice(0, limit).map((event) => eventView(caller, event)),
      next_cursor: last ? cursorAt(last) : null,
    };
  }

  private matching(caller: Caller, { type, payment_id }: EventQuery, order: 'ASC' | 'DESC') {
    return this.database.manager
      .createQueryBuilder(Event, 'e')
      .where({ ...given({ type, paymentId: payment_id }), ...ownedBy(caller) })
      .orderBy({ 'e.position': order, 'e.id': order });
  }
}
