import type { Address } from 'viem';
import { privateKeyToAccount, type PrivateKeyAccount } from 'viem/accounts';
import { getAddress } from 'viem/utils';
import { Problem } from '../../platform/http/problem.js';
import { isObject } from '../../platform/http/json-body.js';
import { Field } from '../../platform/input/field.js';
import {
  CURRENCY_CODE,
  IsAmount,
  IsHttpUrl,
  IsInteger,
  IsObject,
  IsText,
} from '../../platform/input/fields.js';
import { parse } from '../../platform/input/parse.js';
import { isoDecimals } from '../../platform/money.js';

export const ETH = 'ETH';

/** 0.01 ETH, which pays for a token transfer at about 100 gwei. */
const DEFAULT_MAX_FEE = 10n ** 16n;
/** A sixth of a slot, so a new block is seen soon after it is made. */
const DEFAULT_POLL_MS = 2_000;
const MAX_DECIMALS = 36;
const MAX_TOKENS = 100;

/** Mixed case is a checksum, and a failing one is left as it is so that it is refused. */
function IsAddress(): PropertyDecorator {
  const isAddress = (value: unknown): value is string =>
    typeof value === 'string' && /^0x[0-9a-f]{40}$/i.test(value);
  const checksummed = (address: string) => getAddress(address.toLowerCase());
  return Field({
    normalise: (value) =>
      isAddress(value) && !(/[a-f]/.test(value) && /[A-F]/.test(value))
        ? checksummed(value)
        : value,
    fault: (value) => {
      if (!isAddress(value)) return 'must be an Ethereum address: 0x and 40 hex digits.';
      if (value !== checksummed(value)) return 'fails its checksum, so it is probably mistyped.';
      return BigInt(value) === 0n ? 'must not be the zero address.' : undefined;
    },
    schema: { type: String },
  });
}

export class Destination {
  @IsAddress()
  address!: Address;
}

export class Token {
  @IsAddress()
  address!: Address;

  @IsInteger({ min: 0, max: MAX_DECIMALS })
  decimals!: number;
}

class GivenSettings {
  @IsHttpUrl()
  rpc_url!: string;

  @IsInteger({ min: 1, max: Number.MAX_SAFE_INTEGER })
  chain_id!: number;

  @IsText({
    max: 66,
    format: { pattern: /^(0x)?[0-9a-f]{64}$/i, hint: '64 hex digits, with or without 0x' },
  })
  private_key!: string;

  @IsObject({ optional: true })
  tokens?: object;

  @IsAmount({ optional: true })
  max_fee?: string;

  @IsInteger({ min: 10, max: 600_000, optional: true })
  poll_ms?: number;

  @IsInteger({ min: 0, max: Number.MAX_SAFE_INTEGER, optional: true })
  resume_nonce?: number;
}

export interface EthereumSettings {
  rpcUrl: string;
  chainId: number;
  signer: PrivateKeyAccount;
  /** By currency code. */
  tokens: ReadonlyMap<string, Token>;
  /** The most that one operation may pay the network, in wei. */
  maxFee: bigint;
  pollMs: number;
  /** An operator has accounted for every transaction of the signer below this nonce. */
  resumeNonce: number;
}

export function readSettings(settings: object): EthereumSettings {
  const given = parse(GivenSettings, settings, 'settings.');
  return {
    rpcUrl: given.rpc_url,
    chainId: given.chain_id,
    signer: readSigner(given.private_key),
    tokens: readTokens(given.tokens ?? {}),
    maxFee: BigInt(given.max_fee ?? DEFAULT_MAX_FEE),
    pollMs: given.poll_ms ?? DEFAULT_POLL_MS,
    resumeNonce: given.resume_nonce ?? 0,
  };
}

function readSigner(key: string): PrivateKeyAccount {
  try {
    return privateKeyToAccount(`0x${key.slice(-64)}`);
  } catch {
    // The library's message quotes the key.
    throw Problem.invalid({ field: 'settings.private_key', detail: 'is not a valid key.' });
  }
}

function readTokens(given: object): Map<string, Token> {
  const invalid = (detail: string) => Problem.invalid({ field: 'settings.tokens', detail });
  const entries = Object.entries(given);
  if (entries.length > MAX_TOKENS) throw invalid(`must have at most ${MAX_TOKENS} tokens.`);

  const tokens = new Map<string, Token>();
  for (const [name, fields] of entries) {
    const code = name.toUpperCase();
    if (!CURRENCY_CODE.test(code) || code === ETH || isoDecimals(code) !== undefined) {
      throw invalid('must be named by codes, such as "USDC", that are not ETH or in ISO 4217.');
    }
    if (!isObject(fields)) throw invalid(`must give ${code} as {"address", "decimals"}.`);
    const token = parse(Token, fields, `settings.tokens.${name}.`);
    if (tokens.has(code) || [...tokens.values()].some(({ address }) => address === token.address)) {
      throw invalid(`must not repeat a code or an address, as ${code} does.`);
    }
    tokens.set(code, token);
  }
  return tokens;
}
