import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { newApiKey } from '../../merchants/accounts.js';
import { text, type Environment } from '../../platform/config.js';
import { randomToken } from '../../platform/secrets.js';
import { StartupError } from '../../platform/startup-error.js';

export interface Credentials {
  merchant_key: string;
  operator_key: string;
  secret_key: string;
  sandbox_token: string;
  /** Where the last run listened. */
  url?: string;
  admin_url?: string;
  sandbox_url?: string;
}

/** What was made on the first run, unless a setting presets it. */
export function loadCredentials(path: string, env: Environment): Credentials {
  const kept = existsSync(path) ? read(path) : {};
  const credentials = {
    ...kept,
    merchant_key:
      preset(env, 'PAYONCE_DEV_MERCHANT_KEY') ?? kept.merchant_key ?? newApiKey('merchant'),
    operator_key:
      preset(env, 'PAYONCE_DEV_OPERATOR_KEY') ?? kept.operator_key ?? newApiKey('operator'),
    sandbox_token: preset(env, 'PAYONCE_DEV_SANDBOX_TOKEN') ?? kept.sandbox_token ?? randomToken(),
    secret_key: kept.secret_key ?? randomBytes(32).toString('base64'),
  };
  if (credentials.merchant_key === credentials.operator_key) {
    throw new StartupError("The merchant's key and the operator's key must differ.");
  }
  return credentials;
}

export function saveCredentials(path: string, credentials: Credentials): void {
  writeFileSync(`${path}.new`, `${JSON.stringify(credentials, null, 2)}\n`, {
    mode: 0o600,
    flush: true,
  });
  renameSync(`${path}.new`, path);
}

function read(path: string): Partial<Credentials> {
  const content = readFileSync(path, 'utf8');
  try {
    return { ...(JSON.parse(content) as Partial<Credentials>) };
  } catch {
    // The parser's own message would quote the keys.
    throw new StartupError(`${path} is not JSON. Repair it, or delete its folder to start afresh.`);
  }
}

function preset(env: Environment, name: string): string | undefined {
  const value = text(env, name);
  if (value !== undefined && !/^[\w.-]{8,}$/.test(value)) {
    throw new StartupError(
      `${name} must be 8 or more letters, digits, dots, dashes or underscores.`,
    );
  }
  return value;
}
