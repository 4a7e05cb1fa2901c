import { EVENT_TYPES } from '../../events/event.entity.js';
import {
  boolean,
  count,
  id,
  list,
  Model,
  object,
  oneOf,
  page,
  text,
  time,
  type ViewOf,
} from '../../platform/reference/shape.js';
import type { attemptView } from '../delivery-attempt.entity.js';
import { EVERY_TYPE } from '../endpoint.entity.js';
import type { EndpointReader } from './endpoint-reader.js';

type View = ViewOf<EndpointReader['view']>;

export const ENDPOINT = new Model<Pick<View, keyof View>>(
  'WebhookEndpoint',
  "Where a merchant's events are sent.",
  {
    id: id('whe'),
    url: text('https://shop.example/webhooks'),
    event_types: list(oneOf([EVERY_TYPE, ...EVENT_TYPES])),
    enabled: boolean.like(true),
    disabled_reason: oneOf(['requested', 'gone', 'failing']).orNull(),
    previous_secret_expires_at: time.orNull().about('When the secret before stops signing.'),
    health: object<View['health']>({
      status: oneOf(['healthy', 'failing', 'disabled']),
      last_success_at: time.orNull(),
      last_failure_at: time.orNull(),
      failing_since: time.orNull(),
      waiting: count.like(0).about('Deliveries still to be tried. Counting stops at 100,000.'),
      missed: count.like(0).about('Events that a recovery would send.'),
    }),
    created_at: time,
  },
);

export const ENDPOINT_WITH_SECRET = new Model<object>(
  'WebhookEndpointWithSecret',
  'An endpoint, with the signing secret that is shown only here.',
  {
    ...ENDPOINT.fields,
    secret: text().optional().like('whsec_…').about('A replay after the replay TTL lacks it.'),
  },
);

export const DELETED_ENDPOINT = new Model<object>('DeletedEndpoint', 'It is gone.', {
  id: id('whe'),
  deleted: boolean.like(true),
});

export const ADMIN_ENDPOINT = new Model<object>(
  'AdminWebhookEndpoint',
  'An endpoint as operators see it, without the query string of its URL.',
  { ...ENDPOINT.fields, merchant_id: id('mer') },
);

export const ENDPOINTS = page(ENDPOINT);
export const ADMIN_ENDPOINTS = page(ADMIN_ENDPOINT);

export const DELIVERY_ATTEMPTS = page(
  new Model<ViewOf<typeof attemptView>>('DeliveryAttempt', 'One try at sending an event.', {
    id: id('del'),
    event_id: id('evt'),
    endpoint_id: id('whe'),
    trigger: oneOf(['event', 'replay', 'recovery']),
    number: count.about('Counts from 1 for each trigger.'),
    at: time,
    duration_ms: count.like(42),
    delivered: boolean,
    status: count.orNull().like(503).about('The HTTP status, if an answer came.'),
    response: text().orNull().about("The start of the answer's body."),
    error: text().orNull().about('Why no answer came.'),
    next_attempt_at: time.orNull(),
  }),
);
