import { parse } from '../../platform/input/parse.js';
import { parseOrUndefined } from '../provider-call.js';
import type { Notice, OpenRail, Transfer } from '../rail.js';
import { Book } from './book.js';
import { Charges } from './charges.js';
import { checkOrder, TossSettings } from './inputs.js';
import { fieldsOf } from './payment-reading.js';
import { Refunds } from './refunds.js';
import { Settlements } from './settlements.js';
import { TossApi } from './toss-api.js';

/**
 * Longer than Toss keeps any virtual account open, so that by default the account's own due date
 * decides. A first confirm has only ten minutes, which `Charges` sees to.
 */
const DEFAULT_DEADLINE_MS = 91 * 86_400_000;
/** Toss publishes no rate limit. This is about 60 payments a second, at a second for each. */
const CONCURRENCY = 64;

/** Toss Payments, API version 2022-11-16. */
export const open: OpenRail = (plain) => {
  const settings = parse(TossSettings, plain, 'settings.');
  const livemode = settings.secret_key.startsWith('live_');
  const api = new TossApi(settings);
  const settlements = new Settlements(api, livemode);
  const book = new Book(api, settlements);
  const charges = new Charges(api);
  const refunds = new Refunds(api);
  const handlerOf = ({ kind }: Transfer) => (kind === 'refund' ? refunds : charges);

  return {
    profile: {
      kinds: ['charge', 'refund'],
      livemode,
      fiat: true,
      assets: new Map(),
      canAbandon: true,
      serialRefunds: true,
      defaultDeadlineMs: DEFAULT_DEADLINE_MS,
      concurrency: CONCURRENCY,
      account: `${livemode ? 'live' : 'test'} ${api.baseUrl}`,
      credential: api.credential,
      publicSettings: { timeout_ms: api.timeoutMs },
    },
    check: checkOrder,
    prepare: (transfer, purpose) => handlerOf(transfer).prepare(transfer, purpose),
    send: async (transfer, attempt) =>
      settlements.withFee(transfer, await handlerOf(transfer).send(transfer, attempt)),
    lookUp: async (transfer) =>
      settlements.withFee(transfer, await handlerOf(transfer).lookUp(transfer)),
    list: (period, cursor) => book.page(period, cursor),
    balances: () => Promise.resolve(undefined),
    readNotice,
  };
};

/**
 * Toss signs none of these. `PAYMENT_STATUS_CHANGED` holds a payment, `CANCEL_STATUS_CHANGED` a
 * cancel, and `DEPOSIT_CALLBACK` no payment key at all, only the order's id.
 */
function readNotice({ body }: Notice): string[] {
  const { data, orderId } = fieldsOf(parseOrUndefined(body.toString()));
  const { paymentKey, transactionKey, lastTransactionKey } = fieldsOf(data);
  const names = [paymentKey, transactionKey, lastTransactionKey, orderId];
  return names.filter((name) => typeof name === 'string');
}
