import type { EntityManager } from 'typeorm';
import type { OperatorRole } from '../platform/http/caller.js';
import { isId, newId } from '../platform/ids.js';
import { randomToken, sha256 } from '../platform/secrets.js';
import { ApiKey, apiKeyView } from './api-key.entity.js';
import { Merchant, merchantView } from './merchant.entity.js';
import { Operator, operatorView } from './operator.entity.js';

/** The prefix lets a secret scanner, and a person, tell what a key opens. */
export function newApiKey(owner: 'merchant' | 'operator'): string {
  return `${owner === 'merchant' ? 'pomk' : 'pook'}_${randomToken()}`;
}

export async function addApiKey(manager: EntityManager, ownerId: string, preset?: string) {
  const secret = preset ?? newApiKey(isId(ownerId, 'mer') ? 'merchant' : 'operator');
  const key: ApiKey = {
    id: newId('key'),
    ownerId,
    hash: sha256(secret),
    lastFour: secret.slice(-4),
    createdAt: new Date(),
    revokedAt: null,
  };
  await manager.insert(ApiKey, key);
  return { ...apiKeyView(key), api_key: secret };
}

export async function createMerchant(manager: EntityManager, name: string, presetKey?: string) {
  const merchant: Merchant = { id: newId('mer'), name, createdAt: new Date() };
  await manager.insert(Merchant, merchant);
  const { api_key } = await addApiKey(manager, merchant.id, presetKey);
  return { ...merchantView(merchant), api_key };
}

export async function createOperator(
  manager: EntityManager,
  { name, role }: { name: string; role: OperatorRole },
  presetKey?: string,
) {
  const operator: Operator = { id: newId('opr'), name, role, createdAt: new Date() };
  await manager.insert(Operator, operator);
  const { api_key } = await addApiKey(manager, operator.id, presetKey);
  return { ...operatorView(operator), api_key };
}
