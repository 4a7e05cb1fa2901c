import { Field } from '../platform/input/field.js';
import { IsId, IsOneOf } from '../platform/input/fields.js';
import { IsLimit } from '../platform/http/page.js';
import { EVENT_TYPES, type Event, type EventType } from './event.entity.js';

type Place = Pick<Event, 'position' | 'id'>;

/** A cursor carries its own position, so it still works after a restore has lost its event. */
const CURSOR = /^([1-8]?\d{1,18})(?:-(evt_[0-9a-f]{32}))?$/;

/** The cursor before the oldest event. */
export const START = '0';

export function cursorAt({ position, id }: Place): string {
  return `${position}-${id}`;
}

export function placeOf(cursor: string): Place {
  const [, position = START, id = ''] = CURSOR.exec(cursor) ?? [];
  return { position, id };
}

function IsCursor(description: string): PropertyDecorator {
  const fault = (value: unknown) =>
    typeof value === 'string' && (value === '' || CURSOR.test(value))
      ? undefined
      : 'must be a next_cursor that this list returned, or empty.';
  return Field({ fault, schema: { type: String } }, { optional: true, description });
}

export class EventQuery {
  @IsLimit()
  limit?: number;

  @IsCursor('The `next_cursor` of the page before, newest first.')
  cursor?: string;

  @IsCursor('Reads forwards from a `next_cursor`, never skipping. Empty starts at the oldest.')
  after?: string;

  @IsOneOf(EVENT_TYPES, { optional: true })
  type?: EventType;

  @IsId({ prefix: 'pay', optional: true, description: "Its refunds' events are included." })
  payment_id?: string;
}
