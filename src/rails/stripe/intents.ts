// A charge is one PaymentIntent: created unconfirmed, stored, and only then confirmed. An intent
// succeeds at most once, so a confirm can always be repeated. It has no failed status, so only a
// cancel proves that it never will succeed.

import type Stripe from 'stripe';
import type { Observation } from '../observation.js';
import { RailError } from '../provider-call.js';
import { liveAttempts, type Attempt, type Transfer } from '../rail.js';
import { toStripeAmount } from './amounts.js';
import { isSavedError, troubleOf, unavailable } from './errors.js';
import { chargeOf, ID_FIELD, idOf, operationIdOf, readIntent } from './readings.js';
import { KEY_LIFETIME_MS, type StripeApi } from './stripe-api.js';
import type { StripeSource } from './stripe-input.js';
import { undoingsOf } from './undoings.js';

const WITH_FEE = ['latest_charge.balance_transaction'];
/** More than a payment has tries, each of which can spoil one key. */
const MAX_CREATE_KEYS = 10;
/** Confirms that leave no trace before the intent is called off instead. */
const CONFIRM_BUDGET = 8;
/** How far Stripe's clock may be from ours. */
const CLOCK_MARGIN_S = 600;
/** How many intents one look-up reads in search of a forgotten one. */
const MAX_SEARCHED = 10_000;

/**
 * Makes the payment's intent, or gets it again while its key lasts. The next key is tried only when
 * Stripe has saved a 5xx for this one, so whoever starts from the first ends at the same intent.
 */
export async function createIntent(api: StripeApi, transfer: Transfer): Promise<string> {
  const { id, currency, reference } = transfer;
  const { payment_method, customer, return_url, setup_future_usage } = sourceOf(transfer);
  const parameters: Stripe.PaymentIntentCreateParams = {
    amount: toStripeAmount(transfer),
    currency: currency.toLowerCase(),
    payment_method,
    customer,
    setup_future_usage,
    description: reference ?? undefined,
    metadata: { [ID_FIELD]: id },
    // The default captures in the background, and the fee is then missing from the answer.
    capture_method: 'automatic',
    // An intent that allows redirects cannot be confirmed without a return_url.
    automatic_payment_methods: { enabled: true, allow_redirects: return_url ? 'always' : 'never' },
  };
  for (let number = 1; ; number++) {
    const options = { idempotencyKey: `${id}:create:${number}` };
    try {
      return idOf(
        await api.call('intents.create', (sdk) => sdk.paymentIntents.create(parameters, options)),
      );
    } catch (error) {
      if (number === MAX_CREATE_KEYS || !isSavedError(troubleOf(error))) throw error;
    }
  }
}

/** Each attempt has its own key, since one that met a 500 would replay it for a day. */
export async function confirmOrCancel(
  { sdk }: StripeApi,
  transfer: Transfer,
  { purpose, number }: Attempt,
  timeout: number,
): Promise<Observation> {
  const { id, providerId } = transfer;
  if (providerId === null) throw new Error('An intent must be stored before it is confirmed.');
  const options = { idempotencyKey: `${id}:${purpose}:${number}`, timeout };
  const { payment_method, off_session, return_url } = sourceOf(transfer);
  const use_stripe_sdk = return_url || off_session ? undefined : true;
  const confirmation = {
    payment_method,
    off_session,
    return_url,
    use_stripe_sdk,
    expand: WITH_FEE,
  };

  const intent = await (purpose === 'abandon'
    ? sdk.paymentIntents.cancel(providerId, { cancellation_reason: 'abandoned' }, options)
    : sdk.paymentIntents.confirm(providerId, confirmation, options));
  return readIntent(checked(intent, providerId));
}

export async function lookUpCharge(api: StripeApi, transfer: Transfer): Promise<Observation> {
  const intentId = transfer.providerId ?? (await findForgotten(api, transfer));
  if (typeof intentId !== 'string') return intentId;

  const intent = await api.call('intents.read', (sdk) =>
    sdk.paymentIntents.retrieve(intentId, { expand: WITH_FEE }),
  );
  const shown = readIntent(checked(intent, intentId));
  if (shown.kind === 'completed') {
    return { ...shown, ...(await undoingsOf(api, transfer, intentId, chargeOf(intent))) };
  }

  const { evidence } = shown;
  const cancelable = intent.status.startsWith('requires_');
  if (cancelable && liveAttempts(transfer, 'abandon').length > 0) {
    return { kind: 'repeatable', evidence };
  }
  if (shown.kind === 'repeatable' && hasTriedEnough(transfer)) {
    return {
      kind: 'declining',
      failure: unavailable('Stripe took none of its confirms.'),
      evidence,
    };
  }
  return shown;
}

/** Nobody expects to be charged days after a checkout that seemed to fail. */
function hasTriedEnough(transfer: Transfer): boolean {
  const confirms = liveAttempts(transfer, 'execute');
  const isStale = ({ startedAt }: Attempt) => Date.now() > startedAt.getTime() + KEY_LIFETIME_MS;
  return confirms.length >= CONFIRM_BUDGET || confirms.some(isStale);
}

/** After a restore, the intent whose id was lost. Failing that, what its absence means. */
async function findForgotten(api: StripeApi, transfer: Transfer): Promise<string | Observation> {
  const keyMayHaveLapsed = Date.now() >= transfer.createdAt.getTime() + KEY_LIFETIME_MS;
  if (keyMayHaveLapsed) return search(api, transfer, { kind: 'repeatable' });
  try {
    return await createIntent(api, transfer);
  } catch (error) {
    const { kind, failure, evidence } = troubleOf(error);
    if (kind !== 'rejected') throw error;
    return search(api, transfer, { kind: 'declined', failure, evidence });
  }
}

/** Reads the list, and not Stripe's Search, which lags. Most intents are made within minutes. */
async function search(
  api: StripeApi,
  { id, createdAt }: Transfer,
  ifNone: Observation,
): Promise<string | Observation> {
  const accepted = Math.floor(createdAt.getTime() / 1000);
  const soon = accepted + CLOCK_MARGIN_S;
  let searched = 0;
  for (const created of [{ gte: accepted - CLOCK_MARGIN_S, lt: soon }, { gte: soon }]) {
    const intents = api.each('intents.list', (sdk, paging) =>
      sdk.paymentIntents.list({ created, ...paging }),
    );
    for await (const intent of intents) {
      const isOurs = operationIdOf(intent) === id;
      if (isOurs && readIntent(intent).kind !== 'repeatable') return idOf(intent);
      if (++searched === MAX_SEARCHED) {
        return { kind: 'unknowable', reason: 'Stripe has too many later intents to search.' };
      }
    }
  }
  return ifNone;
}

function checked(intent: Stripe.PaymentIntent, intentId: string): Stripe.PaymentIntent {
  if (intent.id === intentId) return intent;
  throw new RailError('Stripe answered, but not with this intent.');
}

function sourceOf({ instrument }: Transfer): StripeSource {
  return instrument as StripeSource;
}
