import { Injectable } from '@nestjs/common';
import { WriteKind, type Change } from '../platform/database/write.js';
import { newId } from '../platform/ids.js';
import type { Event } from './event.entity.js';

export type NewEvent = Omit<Event, 'position'>;

const appendEvent = new WriteKind<NewEvent>({
  name: 'append_event',
  columns: {
    id: 'text',
    merchantId: 'text',
    type: 'text',
    paymentId: 'text',
    operationId: 'text',
    body: 'text',
  },
  sql: (rows) => `
    INSERT INTO events (id, merchant_id, position, type, payment_id, operation_id, body)
    SELECT id, merchant_id, (SELECT commit_position()), type, payment_id, operation_id, body
    FROM ${rows}`,
});

@Injectable()
export class Publisher {
  private readonly subscribers: ((event: NewEvent) => Change)[] = [];

  /** A subscriber's writes commit with the event, so it can neither miss one nor invent one. */
  subscribe(subscriber: (event: NewEvent) => Change): void {
    this.subscribers.push(subscriber);
  }

  publish(about: Omit<NewEvent, 'id' | 'body'>, data: object, timestamp: Date): Change {
    const id = newId('evt');
    const event = { id, body: JSON.stringify({ id, type: about.type, timestamp, data }), ...about };
    return [appendEvent.of(event), ...this.subscribers.flatMap((writesFor) => writesFor(event))];
  }
}
