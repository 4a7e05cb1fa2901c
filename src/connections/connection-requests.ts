import { isTimeZone } from 'class-validator';
import { Field } from '../platform/input/field.js';
import { IsBoolean, IsObject, IsOneOf, IsText } from '../platform/input/fields.js';
import { RAIL_NAMES, type RailName } from '../rails/registry.js';

/** What can be set when a connection is made, and changed later. */
class ConnectionOptions {
  @IsObject({
    optional: true,
    example: { KRW: { max_amount: '5000000', daily_total: '20000000' } },
  })
  limits?: object;

  @Field(
    {
      fault: (zone) =>
        typeof zone === 'string' && /^[A-Za-z]/.test(zone) && isTimeZone(zone)
          ? undefined
          : 'must be a time zone name, such as "Asia/Seoul".',
      schema: { type: String },
    },
    { optional: true, description: "Where a statement's or settlement's day ends. Default UTC." },
  )
  timezone?: string;
}

export class CreateConnection extends ConnectionOptions {
  @IsText({ max: 100, description: 'What the merchant calls it in a payment.' })
  name!: string;

  @IsOneOf(RAIL_NAMES)
  rail!: RailName;

  @IsObject({ description: "The rail's settings. They are stored encrypted." })
  settings!: object;
}

export class UpdateConnection extends ConnectionOptions {
  @IsObject({ optional: true, description: 'The settings to change. The others are kept.' })
  settings?: object;

  @IsBoolean({ optional: true, description: 'Stops sends. Accepting and look-ups go on.' })
  paused?: boolean;

  @IsText({ max: 1000, optional: true })
  reason?: string;
}
