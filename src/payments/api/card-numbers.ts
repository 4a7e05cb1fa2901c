import { isCreditCard } from 'class-validator';
import { Problem } from '../../platform/http/problem.js';

const CARD_FIELD = /^(card_?(no|number)?|number|pan)$/i;

/** A source is stored as it is sent, so a card number in one is refused before it can be. */
export function refuseCardNumbers(value: unknown, field: string): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, member] of Object.entries(value)) {
    const isScalar = typeof member === 'string' || typeof member === 'number';
    if (isScalar && CARD_FIELD.test(name) && isCreditCard(String(member))) {
      const detail = "looks like a card number. Send the provider's token for the card instead.";
      throw Problem.invalid({ field: `${field}.${name}`, detail });
    }
    refuseCardNumbers(member, `${field}.${name}`);
  }
}
