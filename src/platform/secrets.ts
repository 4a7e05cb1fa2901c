import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from './config.js';

const CIPHER = 'aes-256-gcm';
const FORMAT = 'v1';
const IV_BYTES = 12;
const TAG_BYTES = 16;

export function sha256(data: string | Buffer): Buffer {
  return hash('sha256', data, 'buffer');
}

/** 256 random bits that are safe in a URL, a header and a shell. */
export function randomToken(): string {
  return randomBytes(32).toString('hex');
}

/**
 * Encrypts what must be read back: provider credentials, signed bytes, responses that hold a key.
 * A sealed value is `v1.<key id>.<iv, ciphertext and tag>`. It is bound to the id of its owner, so
 * it cannot be moved to another row.
 */
@Injectable()
export class Secrets {
  readonly currentKeyId: string;
  readonly keyIds: string[];
  private readonly keys: Map<string, Buffer>;

  constructor(config: Config) {
    this.keys = new Map(config.secretKeys().map((key) => [sha256(key).toString('hex', 0, 4), key]));
    this.keyIds = [...this.keys.keys()];
    this.currentKeyId = this.keyIds[0] ?? '';
  }

  seal(plain: string, ownerId: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.key(this.currentKeyId), iv).setAAD(
      Buffer.from(ownerId),
    );
    const sealed = Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return `${FORMAT}.${this.currentKeyId}.${sealed.toString('base64url')}`;
  }

  open(sealed: string, ownerId: string): string {
    const [, keyId = '', payload = ''] = sealed.split('.');
    const bytes = Buffer.from(payload, 'base64url');
    const decipher = createDecipheriv(CIPHER, this.key(keyId), bytes.subarray(0, IV_BYTES))
      .setAAD(Buffer.from(ownerId))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    const plain = decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES));
    return Buffer.concat([plain, decipher.final()]).toString();
  }

  private key(id: string): Buffer {
    const key = this.keys.get(id);
    if (!key) throw new Error('A secret was sealed with a key that is not in PAYONCE_SECRET_KEY.');
    return key;
  }
}
