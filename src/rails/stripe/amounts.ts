// Stripe counts some currencies in another unit than ISO 4217 does.

import { Problem } from '../../platform/http/problem.js';
import { isoDecimals, parseAmount, type Money } from '../../platform/money.js';
import { RailError } from '../provider-call.js';

/** No method takes more digits. Most take eight, which is for Stripe to say. */
const MAX_STRIPE_AMOUNT = 999_999_999_999n;

/** `iso` of ISO's smallest units are `stripe` of Stripe's, and an amount is a multiple of `step`. */
interface Unit {
  iso: bigint;
  stripe: bigint;
  step: bigint;
}

const SAME: Unit = { iso: 1n, stripe: 1n, step: 1n };

function unitFor(currencies: string, unit: Unit): [string, Unit][] {
  return currencies.split(' ').map((currency) => [currency, unit]);
}

const UNITS = new Map([
  ...unitFor('BIF CLP DJF GNF JPY KMF KRW PYG RWF VND VUV XAF XOF XPF', SAME),
  ...unitFor('ISK UGX', { iso: 1n, stripe: 100n, step: 1n }),
  ...unitFor('MGA', { iso: 100n, stripe: 1n, step: 100n }),
  ...unitFor('BHD JOD KWD OMR TND', { iso: 1n, stripe: 1n, step: 10n }),
]);

/** Stripe gives every other currency two decimals. Where ISO does not, a guess could cost a hundredfold. */
function unitOf(currency: string): Unit | undefined {
  return UNITS.get(currency) ?? (isoDecimals(currency) === 2 ? SAME : undefined);
}

/** Throws a `Problem` for an amount that Stripe cannot be given exactly. */
export function toStripeAmount({ amount, currency }: Money): number {
  const unit = unitOf(currency);
  if (!unit) {
    throw Problem.invalid({
      field: 'currency',
      detail: `${currency} is not one that Stripe takes.`,
    });
  }
  if (amount % unit.step !== 0n) {
    const detail = `must be a multiple of ${unit.step} for Stripe to take it in ${currency}.`;
    throw Problem.invalid({ field: 'amount', detail });
  }
  const converted = (amount * unit.stripe) / unit.iso;
  if (converted > MAX_STRIPE_AMOUNT) {
    throw Problem.invalid({ field: 'amount', detail: 'has more digits than Stripe takes.' });
  }
  return Number(converted);
}

/** What a Stripe object holds. It throws rather than round. */
export function readMoney(amount: unknown, currency: unknown): Money {
  const read = convert(amount, currency);
  if (!read?.exact) throw new RailError('Stripe sent an amount that cannot be read.');
  return read.money;
}

/** The fee in an expanded balance transaction, in the currency that the account settles in. */
export function readFee(
  transaction: { fee: number; currency: string } | string | null | undefined,
): Money | undefined {
  if (typeof transaction !== 'object' || transaction === null) return undefined;
  const fee = convert(
    transaction.fee < 0 ? -transaction.fee : transaction.fee,
    transaction.currency,
  )?.money;
  // A refund that gives some of the fee back has a negative one.
  return fee && transaction.fee < 0 ? { ...fee, amount: -fee.amount } : fee;
}

function convert(amount: unknown, code: unknown): { money: Money; exact: boolean } | undefined {
  const counted = parseAmount(amount);
  if (counted === undefined || typeof code !== 'string' || !/^[a-z]{3,12}$/i.test(code)) {
    return undefined;
  }
  const currency = code.toUpperCase();
  const { iso, stripe } = unitOf(currency) ?? SAME;
  const nearest = (counted * iso + stripe / 2n) / stripe;
  return { money: { amount: nearest, currency }, exact: (counted * iso) % stripe === 0n };
}
