import ipaddr from 'ipaddr.js';
import ms, { type StringValue } from 'ms';
import { StartupError } from './startup-error.js';

export const ROLES = ['api', 'relay', 'worker'] as const;
export type Role = (typeof ROLES)[number];

export type Environment = Readonly<Record<string, string | undefined>>;

export type AddressRange = ReturnType<typeof ipaddr.parseCIDR>;

/** Eleven attempts in about three days. The first retries are quick, for a receiver's restart. */
const WEBHOOK_SCHEDULE = '5s,30s,5m,30m,2h,5h,10h,14h,20h,20h';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const SECRET_KEY = /^[A-Za-z0-9+/]{43}=?$/;

/** A process's settings, read once from the environment. */
export class Config {
  readonly databaseUrl: string;
  readonly poolSize: number;
  readonly host: string;
  readonly port: number;
  /** Where providers reach this server. Unless it is set, it is the address that it listens on. */
  publicUrl: string | undefined;
  readonly adminPort: number | undefined;
  readonly redisUrl: string | undefined;
  readonly queueUrl: string | undefined;
  readonly replayTtlMs: number;
  readonly requestsPerSecond: number;
  /** The first wait before a retry or a look-up. Later waits grow from it. */
  readonly retryBaseMs: number;
  readonly reconcileDaily: boolean;
  readonly logLevel: string;
  readonly webhooks: ReturnType<typeof webhookSettings>;

  constructor(
    private readonly env: Environment,
    readonly roles: readonly Role[] = ROLES,
  ) {
    this.databaseUrl = databaseUrl(env);
    this.poolSize = integer(env, 'PAYONCE_DB_POOL', { fallback: 10, min: 2, max: 1000 });
    this.host = text(env, 'HOST') ?? '127.0.0.1';
    this.port = integer(env, 'PORT', { fallback: 3000, min: 0, max: 65535 });
    this.publicUrl = text(env, 'PAYONCE_PUBLIC_URL')?.replace(/\/$/, '');
    this.adminPort =
      integer(env, 'PAYONCE_ADMIN_PORT', { fallback: 0, min: 0, max: 65535 }) || undefined;
    this.redisUrl = redisUrl(env, 'REDIS_URL');
    this.queueUrl = redisUrl(env, 'PAYONCE_QUEUE_URL');
    this.replayTtlMs = duration(env, 'PAYONCE_REPLAY_TTL', '30d');
    this.requestsPerSecond = integer(env, 'PAYONCE_RATE_LIMIT', {
      fallback: 10_000,
      min: 1,
      max: 1e9,
    });
    this.retryBaseMs = duration(env, 'PAYONCE_RETRY_BASE', '1s');
    this.reconcileDaily = oneOf(env, 'PAYONCE_RECONCILE', ['daily', 'off'], 'daily') === 'daily';
    this.logLevel = oneOf(env, 'PAYONCE_LOG_LEVEL', LOG_LEVELS, 'info');
    this.webhooks = webhookSettings(env);
  }

  /** The current key, then earlier ones. Read on demand, since migrations need none. */
  secretKeys(): Buffer[] {
    const advice = 'Make one with: openssl rand -base64 32';
    return required(this.env, 'PAYONCE_SECRET_KEY', advice)
      .split(',')
      .map((key) => {
        if (!SECRET_KEY.test(key.trim())) {
          throw new StartupError(`PAYONCE_SECRET_KEY must be 32 bytes in base64. ${advice}`);
        }
        return Buffer.from(key.trim(), 'base64');
      });
  }
}

function webhookSettings(env: Environment) {
  return {
    scheduleMs: list(env, 'PAYONCE_WEBHOOK_SCHEDULE', WEBHOOK_SCHEDULE, parseDuration),
    allowed: list(env, 'PAYONCE_WEBHOOK_ALLOW', '', parseRange),
    timeoutMs: duration(env, 'PAYONCE_WEBHOOK_TIMEOUT', '15s'),
    disableAfterMs: duration(env, 'PAYONCE_WEBHOOK_DISABLE_AFTER', '3d'),
  };
}

function list<Item>(
  env: Environment,
  name: string,
  fallback: string,
  parse: (name: string, value: string) => Item,
): Item[] {
  const values = (text(env, name) ?? fallback).split(',').map((value) => value.trim());
  return values.filter((value) => value !== '').map((value) => parse(name, value));
}

/** Short forms are refused: the parser would read 10/8 as 0.0.0.10/8. */
function parseRange(name: string, value: string): AddressRange {
  if (ipaddr.IPv4.isValidCIDRFourPartDecimal(value) || ipaddr.IPv6.isValidCIDR(value)) {
    return ipaddr.parseCIDR(value);
  }
  throw new StartupError(`${name} must be ranges like 10.0.0.0/8 or ::1/128, not "${value}".`);
}

export function text(env: Environment, name: string): string | undefined {
  const value = env[name]?.trim();
  return value === '' ? undefined : value;
}

function required(env: Environment, name: string, advice: string): string {
  const value = text(env, name);
  if (value === undefined) throw new StartupError(`${name} is not set. ${advice}`);
  return value;
}

export function integer(
  env: Environment,
  name: string,
  { fallback, min, max }: { fallback: number; min: number; max: number },
): number {
  const value = text(env, name) ?? String(fallback);
  if (!/^\d+$/.test(value) || Number(value) < min || Number(value) > max) {
    throw new StartupError(`${name} must be a whole number from ${min} to ${max}, not "${value}".`);
  }
  return Number(value);
}

/** The driver would read anything else as a database on a host named "base". */
function databaseUrl(env: Environment): string {
  const advice = 'Set it to postgres://user:password@host/db.';
  const value = required(env, 'DATABASE_URL', advice);
  if (/^(postgres(ql)?:\/\/|socket:|\/)/.test(value)) return value;
  throw new StartupError(`DATABASE_URL is not a PostgreSQL address. ${advice}`);
}

function redisUrl(env: Environment, name: string): string | undefined {
  const value = text(env, name);
  if (value === undefined || /^rediss?:$/.test(URL.parse(value)?.protocol ?? '')) return value;
  throw new StartupError(`${name} must be a redis:// or rediss:// URL.`);
}

function oneOf(env: Environment, name: string, choices: string[], fallback: string): string {
  const value = text(env, name) ?? fallback;
  if (!choices.includes(value)) {
    throw new StartupError(`${name} must be one of ${choices.join(', ')}, not "${value}".`);
  }
  return value;
}

function duration(env: Environment, name: string, fallback: string): number {
  return parseDuration(name, text(env, name) ?? fallback);
}

/** A bare number is refused: nobody could tell whether it meant seconds or milliseconds. */
export function parseDuration(name: string, value: string): number {
  const milliseconds = /^\d+(\.\d+)?(ms|s|m|h|d)$/.test(value) ? ms(value as StringValue) : 0;
  if (!(milliseconds >= 1)) {
    throw new StartupError(`${name} must be a duration like 250ms, 5s, 2h or 30d, not "${value}".`);
  }
  return Math.round(milliseconds);
}
