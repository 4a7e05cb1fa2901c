import { EVENT_TYPES } from '../../events/event.entity.js';
import { Field } from '../../platform/input/field.js';
import { IsBoolean, IsHttpUrl, IsId, IsTime } from '../../platform/input/fields.js';
import { EVERY_TYPE, type Subscription } from '../endpoint.entity.js';

const optional = true;
const SUBSCRIPTIONS: Subscription[] = [EVERY_TYPE, ...EVENT_TYPES];

function IsEventTypes(): PropertyDecorator {
  const fault = (value: unknown) =>
    Array.isArray(value) &&
    value.length > 0 &&
    value.every((type) => SUBSCRIPTIONS.includes(type as Subscription))
      ? undefined
      : `must be a list of one or more of: ${SUBSCRIPTIONS.join(', ')}.`;
  return Field(
    { fault, schema: { type: String, isArray: true, enum: SUBSCRIPTIONS } },
    { optional, description: 'What to send. `["*"]`, the default, is every type.' },
  );
}

export class CreateEndpoint {
  @IsHttpUrl({ description: 'A public https address.', example: 'https://shop.example/webhooks' })
  url!: string;

  @IsEventTypes()
  event_types?: Subscription[];
}

export class UpdateEndpoint {
  @IsHttpUrl({ optional })
  url?: string;

  @IsEventTypes()
  event_types?: Subscription[];

  @IsBoolean({ optional })
  enabled?: boolean;

  @IsBoolean({ optional, description: 'False enables it without sending what it missed.' })
  recover?: boolean;
}

export class Recover {
  @IsTime({ description: 'The time of the earliest event to send.' })
  since!: Date;
}

export class Replay {
  @IsId({ prefix: 'whe', optional, description: 'Default: each endpoint that takes its type.' })
  endpoint_id?: string;
}
