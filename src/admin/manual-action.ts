import { IsText } from '../platform/input/fields.js';

export function IsReason(): PropertyDecorator {
  return IsText({ max: 1000, description: 'Why. It is kept with your name in the audit log.' });
}

/** The body of a manual action. Its actor comes from the key, never from here. */
export class ManualAction {
  @IsReason()
  reason!: string;
}
