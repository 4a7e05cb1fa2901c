import {
  either,
  exampleId,
  id,
  list,
  Model,
  modelNamed,
  oneOf,
  text,
  time,
} from '../platform/reference/shape.js';
import { EVENT_TYPES } from './event.entity.js';

export const EVENT = new Model<object>('Event', 'Exactly what its webhook carries.', {
  id: id('evt'),
  type: oneOf(EVENT_TYPES).like('payment.completed'),
  timestamp: time,
  data: either(modelNamed('Payment'), modelNamed('Refund')).about('As it was after the change.'),
});

export const EVENTS = new Model<object>('EventList', 'A page of events.', {
  data: list(EVENT),
  next_cursor: text()
    .orNull()
    .about('The next `cursor`, or null on the last page. With `after`: the next one, never null.'),
});

export const REPLAYED_EVENT = new Model<object>('ReplayedEvent', 'An event on its way again.', {
  ...EVENT.fields,
  endpoint_ids: list(id('whe'))
    .optional()
    .like([exampleId('whe')])
    .about('Where it goes. A replay after the replay TTL lacks this.'),
});
