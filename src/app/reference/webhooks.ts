import { EVENT } from '../../events/event-shapes.js';
import { EVENT_TYPES } from '../../events/event.entity.js';
import { PAYMENT, REFUND } from '../../payments/operation-shapes.js';
import { id, type Model } from '../../platform/reference/shape.js';

const SIGNED = [
  {
    name: 'webhook-id',
    description: "The event's id, the same on every attempt. Drop repeats by it.",
    schema: id('evt').schema,
  },
  {
    name: 'webhook-timestamp',
    description: 'When this attempt was made, in seconds since 1970.',
    schema: { type: 'string', pattern: '^[0-9]+$' },
  },
  {
    name: 'webhook-signature',
    description:
      '`v1,` and the base64 HMAC-SHA256 of `ID.TIMESTAMP.BODY`. For 24 hours after a rotation there are two, with a space between.',
    schema: { type: 'string', pattern: '^v1,\\S+( v1,\\S+)?$' },
  },
];

function webhookAbout(subject: Model<object>): object {
  const noun = subject.name.toLowerCase();
  const type = { enum: EVENT_TYPES.filter((each) => each.startsWith(noun)) };
  const schema = { allOf: [EVENT.schema, { properties: { type, data: subject.schema } }] };
  const example = {
    ...(EVENT.example as object),
    type: `${noun}.completed`,
    data: subject.example,
  };
  return {
    post: {
      operationId: `on${subject.name}Event`,
      summary: `Something happened to a ${noun}`,
      description:
        'It follows Standard Webhooks 1.0. It can come twice, and after a newer one: keep the highest `data.version`.',
      security: [],
      parameters: SIGNED.map((header) => ({ ...header, in: 'header', required: true })),
      requestBody: { required: true, content: { 'application/json': { schema, example } } },
      responses: {
        '2XX': { description: 'It is delivered.' },
        410: { description: 'The endpoint is disabled.' },
        default: { description: 'It is sent again, by default for about three days.' },
      },
    },
  };
}

/** What payonce sends to a merchant's endpoints, by the first word of the event's type. */
export const WEBHOOKS = { payment: webhookAbout(PAYMENT), refund: webhookAbout(REFUND) };
