import type { Observation, Sighting } from '../../rails/observation.js';
import type { Operation } from '../operation.entity.js';
import type { Concern, Seen } from './state.js';

const SIGHTINGS = ['pending', 'confirmed', 'completed', 'declined', 'declining', 'abandoned'];

/** Whether the rail shows the operation's own object. */
export function isSighting(observation: Observation): observation is Sighting {
  return SIGHTINGS.includes(observation.kind);
}

/** What is worth remembering of a sighting. A tentative one is not, since it may vanish. */
export function seenOf(sighting: Sighting): Seen | undefined {
  if (sighting.kind === 'pending' && sighting.tentative) return undefined;
  const { kind, money } = sighting;
  return { kind, amount: money?.amount.toString(), currency: money?.currency };
}

/** What a sighting tells the merchant. */
export function factsOf(operation: Operation, sighting: Sighting): Partial<Operation> {
  const { providerId = operation.providerId, fee, details } = sighting;
  return {
    providerId,
    details: details ? asStored(details) : operation.details,
    nextAction:
      sighting.kind === 'pending' && sighting.nextAction ? asStored(sighting.nextAction) : null,
    feeAmount: fee?.amount ?? operation.feeAmount,
    feeCurrency: fee?.currency ?? operation.feeCurrency,
  };
}

export function mismatchOf(
  { amount, currency }: Operation,
  { money }: Sighting,
): Concern | undefined {
  if (!money || (money.amount === amount && money.currency === currency)) return undefined;
  return {
    kind: 'amount_mismatch',
    summary: `The rail shows ${money.amount} ${money.currency}, but ${amount} ${currency} was asked (in smallest units).`,
  };
}

/** Without its undefined members, so that it compares equal to its stored copy. */
function asStored<Value extends object>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}
