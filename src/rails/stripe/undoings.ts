import type Stripe from 'stripe';
import type { Completed, Undoing } from '../observation.js';
import { providerText } from '../provider-call.js';
import { asUndoing, operationIdOf, withdrawsFunds } from './readings.js';
import { refundsOf } from './refunds.js';
import type { StripeApi } from './stripe-api.js';

/** What has gone back from a succeeded intent, other than through our own refunds. */
export async function undoingsOf(
  api: StripeApi,
  intentId: string,
  { disputed, amount_refunded }: Partial<Stripe.Charge>,
): Promise<Pick<Completed, 'reversals' | 'providerRefunds'>> {
  const refunded = amount_refunded === undefined ? undefined : amount_refunded > 0;
  return {
    reversals: await readIf(disputed, () => disputes(api, intentId)),
    providerRefunds: await readIf(refunded, () => othersRefunds(api, intentId)),
  };
}

/** Where the charge does not say whether there are any, a list that fails holds nothing up. */
async function readIf(
  thereAreAny: boolean | undefined,
  read: () => Promise<Undoing[]>,
): Promise<Undoing[]> {
  if (thereAreAny === undefined) return read().catch(() => []);
  return thereAreAny ? read() : [];
}

async function disputes(api: StripeApi, intentId: string): Promise<Undoing[]> {
  const found = [];
  const all = api.each('disputes.list', (sdk, paging) =>
    sdk.disputes.list({ payment_intent: intentId, ...paging }),
  );
  for await (const dispute of all) {
    const reason = `Disputed: ${providerText(dispute.reason) ?? 'no reason given'}.`;
    if (withdrawsFunds(dispute)) found.push(asUndoing(dispute, reason));
  }
  return found;
}

/** Ours are told by their metadata, since one whose answer was lost has no provider id here yet. */
async function othersRefunds(api: StripeApi, intentId: string): Promise<Undoing[]> {
  const found = [];
  for await (const refund of refundsOf(api, intentId)) {
    if (refund.status !== 'succeeded' || operationIdOf(refund)?.startsWith('ref_')) continue;
    found.push(asUndoing(refund, providerText(refund.reason) ?? 'Refunded at Stripe.'));
  }
  return found;
}
