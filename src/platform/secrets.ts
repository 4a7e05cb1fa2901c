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
  private readonly keys: { id: string; bytes: Buffer }[];

  constructor(config: Config) {
    this.keys = config
      .secretKeys()
      .map((bytes) => ({ id: sha256(bytes).toString('hex', 0, 4), bytes }));
  }

  seal(plain: string, ownerId: string): string {
    const [key] = this.keys;
    if (!key) throw new Error('No secret key is configured.');
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, key.bytes, iv).setAAD(Buffer.from(ownerId));
    const sealed = Buffer.concat([iv, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    return `${FORMAT}.${key.id}.${sealed.toString('base64url')}`;
  }

  open(sealed: string, ownerId: string): string {
    const key = this.keyOf(sealed);
    if (!key) throw new Error(`A secret of ${ownerId} was sealed with a key that is not set.`);
    const bytes = Buffer.from(sealed.slice(sealed.lastIndexOf('.') + 1), 'base64url');
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES))
      .setAAD(Buffer.from(ownerId))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    const plain = decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES));
    return Buffer.concat([plain, decipher.final()]).toString();
  }

  canOpen(sealed: string): boolean {
    return this.keyOf(sealed) !== undefined;
  }

  private keyOf(sealed: string): Buffer | undefined {
    return this.keys.find(({ id }) => sealed.startsWith(`${FORMAT}.${id}.`))?.bytes;
  }
}
