import type Stripe from 'stripe';
import type { Completed, Undoing } from '../observation.js';
import { providerText } from '../provider-call.js';
import type { Transfer } from '../rail.js';
import { asUndoing, operationIdOf, withdrawsFunds } from './readings.js';
import { refundsOf } from './refunds.js';
import type { StripeApi } from './stripe-api.js';

const WON = 'Its dispute was won after it was reversed. Post an adjustment for what came back.';

/** What has gone back from a succeeded intent, other than through our own refunds. */
export async function undoingsOf(
  api: StripeApi,
  { reversed }: Transfer,
  intentId: string,
  { disputed, amount_refunded }: Partial<Stripe.Charge>,
): Promise<Pick<Completed, 'reversals' | 'providerRefunds' | 'discrepancy'>> {
  const refunded = amount_refunded === undefined ? undefined : amount_refunded > 0;
  const refunds = await readIf(refunded, refundsOf(api, intentId));
  const disputes = await readIf(
    reversed || disputed,
    api.each('disputes.list', (sdk, paging) =>
      sdk.disputes.list({ payment_intent: intentId, ...paging }),
    ),
  );
  return {
    providerRefunds: refunds.filter(isAnothers).map(asProviderRefund),
    reversals: disputes.filter(withdrawsFunds).map(asReversal),
    discrepancy: reversed && disputes.some(({ status }) => status === 'won') ? WON : undefined,
  };
}

/** Where the charge does not say whether there are any, a list that fails holds nothing up. */
async function readIf<Item>(
  thereAreAny: boolean | undefined,
  list: AsyncIterable<Item>,
): Promise<Item[]> {
  if (thereAreAny === false) return [];
  const items = [];
  try {
    for await (const item of list) items.push(item);
  } catch (error) {
    if (thereAreAny) throw error;
  }
  return items;
}

/** Ours are told by their metadata, since one whose answer was lost has no provider id here yet. */
function isAnothers(refund: Stripe.Refund): boolean {
  return refund.status === 'succeeded' && !operationIdOf(refund)?.startsWith('ref_');
}

function asProviderRefund(refund: Stripe.Refund): Undoing {
  return asUndoing(refund, providerText(refund.reason) ?? 'Refunded at Stripe.');
}

function asReversal(dispute: Stripe.Dispute): Undoing {
  return asUndoing(dispute, `Disputed: ${providerText(dispute.reason) ?? 'no reason given'}.`);
}
