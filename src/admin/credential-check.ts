import { Injectable } from '@nestjs/common';
import { In, IsNull, Not } from 'typeorm';
import { checkSameAccount } from '../connections/connection-editor.js';
import { Connections, type OpenConnection } from '../connections/connections.js';
import { OPEN_STATUSES, type Status } from '../payments/machine/statuses.js';
import { Operation } from '../payments/operation.entity.js';
import { OperationStore } from '../payments/store/operation-store.js';
import { Database } from '../platform/database/database.js';
import { Problem } from '../platform/http/problem.js';
import type { Observation } from '../rails/observation.js';
import { openRail } from '../rails/registry.js';

/**
 * Keeps a new key from turning a connection into another provider account, whose "not found" would
 * pass for proof. Only the provider knows whose a key is, so the key must show it one of our payments.
 */
@Injectable()
export class CredentialCheck {
  constructor(
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly store: OperationStore,
  ) {}

  /** It calls the provider, and so runs before the transaction that stores the settings. */
  async verify(connectionId: string, changes: object): Promise<void> {
    const connection = await this.connections.get(connectionId);
    const settings = { ...this.connections.settingsOf(connection), ...changes };
    const rail = await openRail(connection.railName, settings);
    checkSameAccount(connection.rail.profile, rail.profile);
    if (rail.profile.credential === connection.rail.profile.credential) return;

    const witness =
      (await this.latestPayment(connection, ['completed'])) ??
      (await this.latestPayment(connection, OPEN_STATUSES));
    // A connection with nothing at the provider has nothing to lose sight of.
    if (!witness) return;
    const state = await this.store.load(witness);
    const shown = await this.store.lookUp({ ...state, connection: { ...connection, rail } });
    if (!isInSight(witness, shown)) throw refusal(witness, shown);
  }

  private latestPayment({ id, merchantId }: OpenConnection, statuses: Status[]) {
    return this.database.manager.findOne(Operation, {
      where: {
        merchantId,
        connectionId: id,
        kind: Not('refund'),
        status: In(statuses),
        providerId: Not(IsNull()),
      },
      order: { id: 'DESC' },
    });
  }
}

function isInSight({ status }: Operation, shown: Observation): boolean {
  // Where nothing can be looked up, no "not found" can mislead.
  if (shown.kind === 'unknowable' && shown.noLookUp) return true;
  const { kind, fault } = shown;
  if (fault || kind === 'unclear' || kind === 'unknowable' || kind === 'absent') return false;
  return status !== 'completed' || (kind !== 'repeatable' && kind !== 'refused');
}

function refusal({ id }: Operation, shown: Observation): Problem {
  if (shown.kind === 'unclear' && !shown.fault) {
    const cause = `The new key could not be checked against ${id}. ${shown.reason}`;
    return Problem.unavailable('provider_unavailable', cause);
  }
  return Problem.invalid({
    field: 'settings',
    detail: `hold a key that cannot see ${id} at the provider. Check the key. For another account, add a new connection.`,
  });
}
