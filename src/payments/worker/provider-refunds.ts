import { Injectable } from '@nestjs/common';
import { enqueue } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { Database } from '../../platform/database/database.js';
import type { Undoing } from '../../rails/observation.js';
import { newOperation } from '../new-operation.js';
import { Operation } from '../operation.entity.js';
import type { Loaded } from '../store/operation-store.js';
import { workOn } from '../store/operation-writes.js';
import { Recorder } from '../store/recorder.js';

/** Refunds that were made in a provider's own dashboard. */
@Injectable()
export class ProviderRefunds {
  constructor(
    private readonly committer: Committer,
    private readonly database: Database,
    private readonly recorder: Recorder,
  ) {}

  /** Stores those that are new as completed refunds, and says whether there were any. */
  async record({ operation: charge, connection }: Loaded, shown: Undoing[]): Promise<boolean> {
    const { id: paymentId, merchantId, currency } = charge;
    const known = await this.database.manager.findBy(Operation, {
      paymentId,
      merchantId,
      kind: 'refund',
    });
    const fresh = shown.filter(
      ({ providerId }) => !known.some((each) => each.providerId === providerId),
    );

    for (const { providerId, amount, reason } of fresh) {
      const order = {
        kind: 'refund',
        amount,
        currency,
        reference: null,
        instrument: null,
      } as const;
      const made = newOperation(connection, order, {
        paymentId,
        reason,
        origin: 'provider',
        status: 'completed',
      });
      const refund = { ...made, providerId, settledAmount: amount, endedAt: made.createdAt };
      const summary = 'Look-up: the rail shows a refund that was made at the provider.';
      const evidence = {
        source: 'look_up',
        provider_id: providerId,
        amount: amount.toString(),
        currency,
      };
      await this.committer.commit([
        ...this.recorder.acceptance(refund, [{ kind: 'observation', summary, evidence }]),
        // A look-up of its own brings its fee.
        enqueue(workOn(refund)),
      ]);
    }
    return fresh.length > 0;
  }
}
