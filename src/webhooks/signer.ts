import { createHmac, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Secrets } from '../platform/secrets.js';
import type { Delivery } from './delivery/delivery-store.js';

const SECRET_PREFIX = 'whsec_';
const MAX_CACHED_KEYS = 10_000;

/** Makes secrets and signatures as Standard Webhooks 1.0 describes them. */
@Injectable()
export class Signer {
  private readonly keys = new LRUCache<string, Buffer>({ max: MAX_CACHED_KEYS });

  constructor(private readonly secrets: Secrets) {}

  newSecret(endpointId: string): { secret: string; sealedSecret: string } {
    const secret = SECRET_PREFIX + randomBytes(32).toString('base64');
    return { secret, sealedSecret: this.secrets.seal(secret, endpointId) };
  }

  headers({ endpointId, eventId, sealedSecrets }: Delivery, body: Buffer): Record<string, string> {
    const timestamp = Math.floor(Date.now() / 1000);
    const signatures = sealedSecrets.map((sealed) => {
      const hmac = createHmac('sha256', this.keyOf(sealed, endpointId));
      return `v1,${hmac.update(`${eventId}.${timestamp}.`).update(body).digest('base64')}`;
    });
    return {
      'webhook-id': eventId,
      'webhook-timestamp': String(timestamp),
      'webhook-signature': signatures.join(' '),
    };
  }

  private keyOf(sealed: string, endpointId: string): Buffer {
    let key = this.keys.get(endpointId + sealed);
    if (!key) {
      const secret = this.secrets.open(sealed, endpointId);
      key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
      this.keys.set(endpointId + sealed, key);
    }
    return key;
  }
}
