import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Config } from '../platform/config.js';
import { asRefusal, Violation } from '../platform/database/errors.js';
import { found, Problem } from '../platform/http/problem.js';
import { newId } from '../platform/ids.js';
import { randomToken, Secrets, sha256 } from '../platform/secrets.js';
import type { RailProfile } from '../rails/rail.js';
import { openRail } from '../rails/registry.js';
import type { CreateConnection, UpdateConnection } from './connection-requests.js';
import { Connection } from './connection.entity.js';
import { Connections } from './connections.js';
import { parseLimits } from './limits.js';

/** Makes and changes connections, inside the caller's transaction. */
@Injectable()
export class ConnectionEditor {
  constructor(
    private readonly config: Config,
    private readonly connections: Connections,
    private readonly secrets: Secrets,
  ) {}

  async create(manager: EntityManager, merchantId: string, request: CreateConnection) {
    const { name, rail, settings, limits = {}, timezone = 'UTC' } = request;
    const { profile } = await openRail(rail, settings);
    const id = newId('con');
    const noticeToken = randomToken();
    const connection: Connection = {
      id,
      merchantId,
      name,
      rail,
      sealedSettings: this.secrets.seal(JSON.stringify(settings), id),
      signer: profile.signer ?? null,
      limits: parseLimits(limits, profile),
      timezone,
      paused: false,
      revision: 1,
      noticeHash: sha256(noticeToken),
      sealedNoticeToken: this.secrets.seal(noticeToken, id),
      createdAt: new Date(),
    };
    await manager.insert(Connection, connection).catch(explainDuplicate);
    return this.view(connection, profile);
  }

  async update(manager: EntityManager, id: string, request: UpdateConnection) {
    const lock = { mode: 'for_no_key_update' } as const;
    const connection = found(
      await manager.findOne(Connection, { where: { id }, lock }),
      'connection',
    );
    const current = this.connections.settingsOf(connection);
    const settings = { ...current, ...request.settings };
    const { profile: before } = await openRail(connection.rail, current);
    const { profile } = await openRail(connection.rail, settings);
    checkSameAccount(before, profile);

    if (request.settings)
      connection.sealedSettings = this.secrets.seal(JSON.stringify(settings), id);
    if (request.limits) connection.limits = parseLimits(request.limits, profile);
    connection.timezone = request.timezone ?? connection.timezone;
    connection.paused = request.paused ?? connection.paused;
    connection.revision += 1;
    await manager.update(Connection, { id }, connection);
    return this.view(connection, profile);
  }

  view(connection: Connection, profile: RailProfile) {
    const noticeToken = this.secrets.open(connection.sealedNoticeToken, connection.id);
    return {
      id: connection.id,
      merchant_id: connection.merchantId,
      name: connection.name,
      rail: connection.rail,
      livemode: profile.livemode,
      paused: connection.paused,
      settings: profile.publicSettings,
      assets: Object.fromEntries(profile.assets),
      limits: connection.limits,
      timezone: connection.timezone,
      notice_url: `${this.config.publicUrl ?? ''}/notices/${noticeToken}`,
      created_at: connection.createdAt,
    };
  }
}

/** Another account's "not found" would pass for proof, and other decimals would change every amount. */
export function checkSameAccount(before: RailProfile, after: RailProfile): void {
  const sameAssets = [...before.assets].every(
    ([code, places]) =>
      after.assets.get(code) === places && after.assetIds?.get(code) === before.assetIds?.get(code),
  );
  if (before.account !== after.account || before.signer !== after.signer || !sameAssets) {
    throw Problem.invalid({
      field: 'settings',
      detail:
        'cannot change the provider account, network, signer or an asset. Add a new connection.',
    });
  }
}

function explainDuplicate(error: unknown): never {
  const refusal = asRefusal(error);
  if (!(refusal instanceof Violation)) throw error;
  throw refusal.constraint === 'connection_signer'
    ? Problem.conflict('signer_in_use', 'Another connection already uses this signer.')
    : Problem.conflict('duplicate_name', 'This merchant already has a connection of that name.');
}
