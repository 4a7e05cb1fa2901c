import { IsBoolean, IsHttpUrl, IsInteger, IsOneOf, IsText } from '../../platform/input/fields.js';

const optional = true;
const MAX_ID_LENGTH = 255;
const MAX_URL_LENGTH = 2048;
const FUTURE_USAGES = ['on_session', 'off_session'] as const;
const REFUND_REASONS = ['duplicate', 'fraudulent', 'requested_by_customer'] as const;

function IsPrefixed(prefixes: string[], options: { optional?: boolean } = {}): PropertyDecorator {
  const pattern = new RegExp(`^(${prefixes.join('|')})[\\x21-\\x7e]+$`);
  const hint = `a value from Stripe that starts with ${prefixes.join(' or ')} and has no spaces`;
  return IsText({ max: MAX_ID_LENGTH, format: { pattern, hint }, ...options });
}

export class StripeSettings {
  @IsPrefixed(['sk_', 'rk_'])
  secret_key!: string;

  @IsPrefixed(['whsec_'], { optional })
  webhook_secret?: string;

  @IsHttpUrl({ optional })
  base_url?: string;

  @IsInteger({ min: 50, max: 300_000, optional })
  timeout_ms?: number;

  @IsInteger({ min: 1, max: 10_000, optional })
  requests_per_second?: number;
}

export class StripeSource {
  @IsPrefixed(['pm_', 'card_', 'src_'])
  payment_method!: string;

  @IsPrefixed(['cus_'], { optional })
  customer?: string;

  @IsBoolean({ optional })
  off_session?: boolean;

  // Any scheme will do, since a mobile app is returned to by its own.
  @IsText({
    max: MAX_URL_LENGTH,
    format: { pattern: /^[a-z][a-z0-9+.-]*:\/\/\S+$/i, hint: 'an absolute URL' },
    optional,
  })
  return_url?: string;

  @IsOneOf(FUTURE_USAGES, { optional })
  setup_future_usage?: (typeof FUTURE_USAGES)[number];
}

export class StripeRefundOptions {
  @IsOneOf(REFUND_REASONS, { optional })
  reason?: (typeof REFUND_REASONS)[number];
}
