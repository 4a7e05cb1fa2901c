import { Injectable } from '@nestjs/common';
import { IsNull, type EntityManager } from 'typeorm';
import { closeCase, openCase } from '../../cases/case-writes.js';
import { Case } from '../../cases/case.entity.js';
import { Config } from '../../platform/config.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import type { Change } from '../../platform/database/write.js';
import { timeOf } from '../../platform/ids.js';
import { GONE, type DeliveryAttempt } from '../delivery-attempt.entity.js';
import { caseOf, Endpoint, lockEndpoint } from '../endpoint.entity.js';
import { Health } from '../health.js';
import type { Delivery } from './delivery-store.js';
import { fileAsMissed } from './delivery-writes.js';

const CAUSES = { gone: 'answered 410 Gone', failing: 'has failed for too long' };

const STILL_OWED = 'SELECT FROM missed_deliveries WHERE endpoint_id = $1 LIMIT 1';

/** Turns an endpoint's failures into its one case, and disables it when they last. */
@Injectable()
export class Escalation {
  constructor(
    private readonly committer: Committer,
    private readonly config: Config,
    private readonly database: Database,
    private readonly health: Health,
  ) {}

  /** What must commit with a failed attempt. */
  async review(
    manager: EntityManager,
    delivery: Delivery,
    attempt: DeliveryAttempt,
  ): Promise<Change> {
    const endpoint = await lockEndpoint(manager, { id: delivery.endpointId });
    if (!endpoint) return [];
    const isMissed = attempt.nextAttemptAt === null && !delivery.arrived;
    const missed = isMissed ? [fileAsMissed.of(delivery)] : [];
    if (endpoint.disabledReason) return missed;

    const key = caseOf(endpoint);
    const { paymentId, eventId } = delivery;
    const disabledReason = await this.reasonToDisable(manager, endpoint, attempt);
    if (disabledReason) {
      const summary =
        `The webhook endpoint ${CAUSES[disabledReason]}, and is disabled. ` +
        'Enable it once it is mended, and it is sent what it missed.';
      await manager.update(Endpoint, { id: endpoint.id }, { disabledReason });
      await manager.update(Case, { ...key, closedAt: IsNull() }, { summary });
      return [...missed, openCase({ ...key, paymentId, summary })];
    }
    if (!isMissed) return [];
    const summary =
      `${eventId} ran out of attempts at the webhook endpoint, and others may have since. ` +
      'Recover the endpoint once it is mended.';
    return [...missed, openCase({ ...key, paymentId, summary })];
  }

  /** Runs after a missed event's commit, since two that arrive together would each see the other. */
  async closeIfCaughtUp({ endpointId: id }: Delivery): Promise<void> {
    if ((await this.database.query(STILL_OWED, [id])).length > 0) return;
    await this.committer.commitAfter(async (manager) => {
      const endpoint = await lockEndpoint(manager, { id });
      const owed = await this.database.query(STILL_OWED, [id], manager);
      if (!endpoint || endpoint.disabledReason || owed.length > 0) return [];
      return [closeCase(caseOf(endpoint), 'Every missed event has been delivered.')];
    });
  }

  private async reasonToDisable(
    manager: EntityManager,
    endpoint: Endpoint,
    attempt: DeliveryAttempt,
  ): Promise<keyof typeof CAUSES | undefined> {
    // An answer from before the endpoint was mended says nothing of it now.
    if (timeOf(attempt.id) < endpoint.activeSince) return undefined;
    if (attempt.status === GONE) return 'gone';

    const { failingSince, firstFailedEventId } = await this.health.trackRecord(endpoint, manager);
    // One event that always fails may be at fault itself, however long it is tried.
    if (!failingSince || firstFailedEventId === attempt.eventId) return undefined;
    const lasting = Date.now() - failingSince.getTime() >= this.config.webhooks.disableAfterMs;
    return lasting ? 'failing' : undefined;
  }
}
