import {
  amount,
  anyObject,
  boolean,
  count,
  id,
  mapOf,
  Model,
  object,
  oneOf,
  page,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import type { CurrencyLimits } from '../connections/limits.js';
import { RAIL_NAMES } from '../rails/registry.js';
import type { ConnectionReader } from './connection-reader.js';
import { COUNTS_BY_STATUS } from './overview-shapes.js';

const limit = amount.optional();

export const CONNECTION = new Model<ViewOf<ConnectionReader['view']>>(
  'Connection',
  "A merchant's account on one rail.",
  {
    id: id('con'),
    merchant_id: id('mer'),
    name: text('toss'),
    rail: oneOf(RAIL_NAMES).like('toss'),
    livemode: boolean,
    paused: boolean,
    settings: anyObject.about('Those that are not secret.'),
    assets: mapOf(count).about("The decimals of each currency that is not ISO 4217's."),
    limits: mapOf(
      object<CurrencyLimits>({ max_amount: limit, approval_above: limit, daily_total: limit }),
    ).about('By currency.'),
    timezone: text('Asia/Seoul'),
    notice_url: text('https://pay.example/notices/…').about("For the provider's own webhooks."),
    created_at: time,
  },
);

export const CONNECTIONS = page(CONNECTION);

const health = {
  counts: COUNTS_BY_STATUS.about('Its operations. Of final ones, those of the last 24 hours.'),
  oldest_open_seconds: count.orNull(),
  chain: anyObject.orNull().about("A signer's address and funds, and whatever blocks it."),
};

export const CONNECTION_HEALTH = new Model<ViewOf<ConnectionReader['current']>>(
  'ConnectionHealth',
  'A connection, and how it is doing.',
  { ...CONNECTION.fields, ...health },
);

export const CHANGED_CONNECTION = new Model<object>(
  'ChangedConnection',
  'A connection. Only a replay after the replay TTL has its health too.',
  {
    ...CONNECTION.fields,
    ...Object.fromEntries(Object.entries(health).map(([name, shape]) => [name, shape.optional()])),
    rechecked: count.optional().about('How many look-ups a recheck asked for.'),
  },
);

export const CONNECTION_EXAMPLES = {
  'Toss Payments': {
    name: 'toss',
    rail: 'toss',
    settings: { secret_key: 'test_sk_example' },
    timezone: 'Asia/Seoul',
  },
  Stripe: { name: 'stripe', rail: 'stripe', settings: { secret_key: 'sk_test_example' } },
  'A bridge that may pay out': {
    name: 'bank',
    rail: 'http',
    settings: { url: 'https://bridge.example', token: 'example' },
    limits: { KRW: { approval_above: '1000000', daily_total: '20000000' } },
  },
};
