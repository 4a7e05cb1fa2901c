import { randomBytes } from 'node:crypto';

/** Stripe's own test payment methods that are declined, with their `code` and `decline_code`. */
const DECLINES = {
  pm_card_chargeDeclined: ['card_declined', 'generic_decline'],
  pm_card_chargeDeclinedInsufficientFunds: ['card_declined', 'insufficient_funds'],
  pm_card_chargeDeclinedStolenCard: ['card_declined', 'stolen_card'],
  pm_card_chargeDeclinedExpiredCard: ['expired_card'],
  pm_card_chargeDeclinedIncorrectCvc: ['incorrect_cvc'],
};
export const VISA = 'pm_card_visa';
export const THREE_D_SECURE = 'pm_card_authenticationRequired';
export const BANK_DEBIT = 'pm_usBankAccount_processing';
const METHODS = [VISA, THREE_D_SECURE, BANK_DEBIT, ...Object.keys(DECLINES)];

const STEPS = { isk: 100, ugx: 100, bhd: 10, jod: 10, kwd: 10, omr: 10, tnd: 10 };

export class ApiError extends Error {
  constructor(status, code, fields = {}) {
    super(code);
    this.status = status;
    this.error = { type: 'invalid_request_error', code, message: `Refused: ${code}.`, ...fields };
  }
}

export function newId(prefix) {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}

/** The objects of one Stripe account, and the rules by which they change. */
export class StripeAccount {
  intents = [];
  /** Only charges that succeeded. Each is money taken from a buyer. */
  charges = [];
  refunds = [];
  disputes = [];
  /** The status in which a new refund starts. */
  refundStatus = 'succeeded';
  feeOf = ({ amount, currency }) => ({ fee: Math.round(amount * 0.029) + 30, currency });

  /** How many times money moved for a payment or refund. */
  effects({ id }) {
    const moved = [...this.charges, ...this.refunds.filter(({ status }) => status !== 'failed')];
    return moved.filter(({ metadata }) => metadata.payonce_id === id).length;
  }

  intentOf({ id }) {
    return this.intents.findLast(({ metadata }) => metadata.payonce_id === id);
  }

  refundOf({ id }) {
    return this.refunds.findLast(({ metadata }) => metadata.payonce_id === id);
  }

  find(list, id, param, status = 404) {
    const found = this[list].find((each) => each.id === id);
    if (!found) throw new ApiError(status, 'resource_missing', { param });
    return found;
  }

  add(list, prefix, object, fields) {
    const created = Math.floor(Date.now() / 1000);
    const made = { id: newId(prefix), object, created, metadata: {}, ...fields };
    this[list].push(made);
    return made;
  }

  createIntent({ amount: digits, currency, ...fields }) {
    const amount = Number(digits);
    if (!/^[a-z]{3}$/.test(currency) || amount % (STEPS[currency] ?? 1) !== 0) {
      throw new ApiError(400, 'parameter_invalid_integer', { param: 'amount' });
    }
    if (amount < 50) throw new ApiError(400, 'amount_too_small', { param: 'amount' });
    if (amount > 99_999_999) throw new ApiError(400, 'amount_too_large', { param: 'amount' });
    if (fields.payment_method) checkMethod(fields.payment_method);
    const intent = this.add('intents', 'pi', 'payment_intent', {
      amount,
      amount_received: 0,
      currency,
      capture_method: 'automatic_async',
      status: fields.payment_method ? 'requires_confirmation' : 'requires_payment_method',
      last_payment_error: null,
      latest_charge: null,
      next_action: null,
      ...fields,
    });
    return Object.assign(intent, { client_secret: `${intent.id}_${newId('secret')}` });
  }

  /** A browser that holds the client secret can do this too, with any card. */
  confirm(intent, { payment_method = intent.payment_method, off_session, return_url }) {
    checkOpen(intent);
    checkMethod(payment_method);
    if (
      !return_url &&
      !off_session &&
      intent.automatic_payment_methods?.allow_redirects !== 'never'
    ) {
      throw new ApiError(400, undefined, { message: 'You must provide a `return_url`.' });
    }
    Object.assign(intent, { payment_method, last_payment_error: null, next_action: null });

    const unattended = payment_method === THREE_D_SECURE && off_session;
    const decline = unattended ? ['authentication_required'] : DECLINES[payment_method];
    if (decline) {
      this.decline(intent, ...decline);
      throw new ApiError(402, decline[0], { ...intent.last_payment_error, payment_intent: intent });
    }
    if (payment_method === BANK_DEBIT) return Object.assign(intent, { status: 'processing' });
    if (payment_method !== THREE_D_SECURE) return this.succeed(intent);

    const url = `https://hooks.stripe.example/3ds?secret=${intent.client_secret}`;
    const next_action = return_url
      ? { type: 'redirect_to_url', redirect_to_url: { url, return_url } }
      : { type: 'use_stripe_sdk', use_stripe_sdk: {} };
    return Object.assign(intent, { status: 'requires_action', next_action });
  }

  decline(intent, code, decline_code = undefined) {
    const message = 'Your card was declined.';
    Object.assign(intent, {
      status: 'requires_payment_method',
      payment_method: null,
      next_action: null,
      last_payment_error: { type: 'card_error', code, decline_code, message },
    });
  }

  succeed(intent) {
    const { id, amount, currency, metadata, capture_method } = intent;
    const card = { brand: 'visa', last4: '4242', authorization_code: '123456' };
    const charge = this.add('charges', 'ch', 'charge', {
      payment_intent: id,
      amount,
      currency,
      metadata,
      amount_refunded: 0,
      disputed: false,
      payment_method_details: { type: 'card', card },
      receipt_url: `https://pay.stripe.example/receipts/${id}`,
      balance_transaction: capture_method === 'automatic' ? transaction(this.feeOf(intent)) : null,
    });
    const outcome = { amount_received: amount, latest_charge: charge, next_action: null };
    return Object.assign(intent, { status: 'succeeded', ...outcome });
  }

  cancel(intent) {
    checkOpen(intent);
    return Object.assign(intent, { status: 'canceled', next_action: null });
  }

  /** The dashboard does this too, with no metadata. */
  refund({ payment_intent, amount: digits, ...fields }) {
    const charge = this.find('intents', payment_intent, 'payment_intent', 400).latest_charge;
    const left = charge.amount - charge.amount_refunded;
    const amount = Number(digits ?? left);
    if (charge.disputed) throw new ApiError(400, 'charge_disputed');
    if (left === 0) throw new ApiError(400, 'charge_already_refunded');
    if (amount > left) throw new ApiError(400, 'amount_too_large', { param: 'amount' });
    charge.amount_refunded += amount;
    const { currency } = charge;
    return this.add('refunds', 're', 'refund', {
      payment_intent,
      amount,
      currency,
      status: this.refundStatus,
      balance_transaction: transaction({ fee: 0, currency }),
      ...fields,
    });
  }

  failRefund(refund) {
    this.find('intents', refund.payment_intent).latest_charge.amount_refunded -= refund.amount;
    return Object.assign(refund, { status: 'failed', failure_reason: 'expired_or_canceled_card' });
  }

  dispute({ id, amount, currency, latest_charge }, status = 'needs_response') {
    latest_charge.disputed = true;
    const fields = { payment_intent: id, amount, currency, status, reason: 'fraudulent' };
    return this.add('disputes', 'dp', 'dispute', fields);
  }
}

function transaction(fee) {
  return { id: newId('txn'), object: 'balance_transaction', ...fee };
}

function checkMethod(id) {
  if (!METHODS.includes(id))
    throw new ApiError(400, 'resource_missing', { param: 'payment_method' });
}

function checkOpen(intent) {
  if (intent.status.startsWith('requires_')) return;
  throw new ApiError(400, 'payment_intent_unexpected_state', { payment_intent: intent });
}
