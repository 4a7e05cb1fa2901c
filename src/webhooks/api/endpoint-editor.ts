import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { closeCase } from '../../cases/case-writes.js';
import type { Outcome, Plan } from '../../idempotency/idempotent-route.js';
import { Merchant } from '../../merchants/merchant.entity.js';
import { Config } from '../../platform/config.js';
import type { Change } from '../../platform/database/write.js';
import { ownedBy, type Caller } from '../../platform/http/caller.js';
import { found, Problem } from '../../platform/http/problem.js';
import { newId, timeOf } from '../../platform/ids.js';
import { mayRegister } from '../address-rule.js';

import { recover } from '../delivery/recovery-worker.js';
import { caseOf, Endpoint, EVERY_TYPE, lockEndpoint } from '../endpoint.entity.js';
import { Signer } from '../signer.js';
import { EndpointReader } from './endpoint-reader.js';
import type { CreateEndpoint, UpdateEndpoint } from './requests.js';

/** Each endpoint adds a row to the commit of every event. */
const MAX_ENDPOINTS = 32;
const ROTATION_OVERLAP_MS = 24 * 3_600_000;

@Injectable()
export class EndpointEditor {
  constructor(
    private readonly config: Config,

    private readonly reader: EndpointReader,
    private readonly signer: Signer,
  ) {}

  create(merchant: Caller, { url, event_types = [EVERY_TYPE] }: CreateEndpoint): Plan {
    this.checkUrl(url);
    return async (manager) => {
      await checkRoom(manager, merchant.id);
      const id = newId('whe');
      const { secret, sealedSecret } = this.signer.newSecret(id);
      const endpoint: Endpoint = {
        id,
        merchantId: merchant.id,
        url,
        eventTypes: [...new Set(event_types)],
        sealedSecret,
        sealedPreviousSecret: null,
        previousSecretExpiresAt: null,
        disabledReason: null,
        activeSince: timeOf(id),
        createdAt: timeOf(id),
      };
      await manager.insert(Endpoint, endpoint);
      return {
        ...(await this.outcome(manager, merchant, endpoint, { secret })),
        location: `/webhook-endpoints/${id}`,
      };
    };
  }

  update(caller: Caller, id: string, request: UpdateEndpoint): Plan {
    const { url, event_types, enabled } = request;
    if (url !== undefined) this.checkUrl(url);
    if (request.recover !== undefined && enabled !== true) {
      throw Problem.invalid({ field: 'recover', detail: 'is only for use with enabled: true.' });
    }
    return async (manager) => {
      const before = await lockOwn(manager, caller, id);
      const enabling = enabled === true && before.disabledReason !== null;
      const endpoint = { ...before, url: url ?? before.url };
      if (event_types) endpoint.eventTypes = [...new Set(event_types)];
      if (enabled === false) endpoint.disabledReason ??= 'requested';
      if (enabling) endpoint.disabledReason = null;
      if (enabling || endpoint.url !== before.url) endpoint.activeSince = new Date();
      await manager.update(Endpoint, { id }, endpoint);

      const writes = enabling ? enablingWrites(endpoint, request) : [];
      return { ...(await this.outcome(manager, caller, endpoint)), writes, audit: { enabled } };
    };
  }

  rotateSecret(merchant: Caller, id: string): Plan {
    return async (manager) => {
      const before = await lockOwn(manager, merchant, id);
      const { secret, sealedSecret } = this.signer.newSecret(id);
      const rotation = {
        sealedSecret,
        sealedPreviousSecret: before.sealedSecret,
        previousSecretExpiresAt: new Date(Date.now() + ROTATION_OVERLAP_MS),
      };
      await manager.update(Endpoint, { id }, rotation);
      return this.outcome(manager, merchant, { ...before, ...rotation }, { secret });
    };
  }

  delete(merchant: Caller, id: string): Plan {
    return async (manager) => {
      const endpoint = await lockOwn(manager, merchant, id);
      await manager.delete(Endpoint, { id });
      // A recovery that finds its endpoint gone clears what was missed, in steps of bounded size.
      const writes = [closeCase(caseOf(endpoint), 'The endpoint was deleted.'), recover(endpoint)];
      return { resourceId: id, body: { id, deleted: true }, writes };
    };
  }

  private checkUrl(url: string): void {
    if (mayRegister(new URL(url), this.config.webhooks.allowed)) return;
    const detail =
      'must be a public https address. An operator can allow others with PAYONCE_WEBHOOK_ALLOW.';
    throw Problem.invalid({ field: 'url', detail });
  }

  private async outcome(
    manager: EntityManager,
    caller: Caller,
    endpoint: Endpoint,
    shownOnce: { secret?: string } = {},
  ): Promise<Outcome> {
    const body = { ...(await this.reader.view(caller, endpoint, manager)), ...shownOnce };
    return { resourceId: endpoint.id, body, secret: true };
  }
}

function enablingWrites(endpoint: Endpoint, request: UpdateEndpoint): Change {
  const closing = closeCase(caseOf(endpoint), 'The endpoint was enabled again.');
  return request.recover === false ? [closing] : [closing, recover(endpoint)];
}

async function lockOwn(manager: EntityManager, caller: Caller, id: string): Promise<Endpoint> {
  return found(await lockEndpoint(manager, { id, ...ownedBy(caller) }), 'webhook endpoint');
}

/** The merchant's row is locked, so that requests which race cannot pass the limit together. */
async function checkRoom(manager: EntityManager, merchantId: string): Promise<void> {
  const lock = { mode: 'for_no_key_update' } as const;
  await manager.findOne(Merchant, { where: { id: merchantId }, lock });
  if ((await manager.countBy(Endpoint, { merchantId })) < MAX_ENDPOINTS) return;
  const detail = `A merchant may have ${MAX_ENDPOINTS} webhook endpoints. Delete one first.`;
  throw new Problem(422, 'limit_exceeded', detail);
}
