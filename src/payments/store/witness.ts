import { Injectable } from '@nestjs/common';
import { wake } from '../../outbox/outbox-writes.js';
import { Committer } from '../../platform/database/committer.js';
import { Stale } from '../../platform/database/errors.js';
import type { Change } from '../../platform/database/write.js';
import type { Observation } from '../../rails/observation.js';
import type { Entry } from '../../timeline/timeline.js';
import { contradictsLate } from '../machine/aftermath.js';
import { remember } from '../machine/state-machine.js';
import { isFinal } from '../machine/statuses.js';
import { OperationStore, type Loaded, type OperationKey } from './operation-store.js';
import { workOn } from './operation-writes.js';
import { caseFor, Recorder, timelineRow } from './recorder.js';

/**
 * Keeps an observation that is not allowed to decide anything, such as an answer that came after its
 * worker was taken over. That the rail once showed the operation stays true, and must go on barring a
 * second send or a false `failed`.
 */
@Injectable()
export class Witness {
  constructor(
    private readonly committer: Committer,
    private readonly recorder: Recorder,
    private readonly store: OperationStore,
  ) {}

  /** With `always`, the entry goes in the timeline even if it adds nothing to what is known. */
  async keep(
    key: OperationKey,
    observation: Observation,
    entry: Entry,
    always = false,
  ): Promise<void> {
    for (;;) {
      const writes = this.writes(await this.store.load(key), observation, entry, always);
      try {
        await this.committer.commit(writes);
        return;
      } catch (error) {
        if (!(error instanceof Stale)) throw error;
      }
    }
  }

  private writes(state: Loaded, observation: Observation, entry: Entry, always: boolean): Change {
    const { operation } = state;
    const decision = remember(state, observation, this.store.contextOf(state));
    if (decision) {
      const cause = { entries: [entry], evidence: {} };
      return [...this.recorder.decision(decision, cause), wake(workOn(operation))];
    }
    if (!always) return [];
    const summary = `It is ${operation.status} here, but a late answer shows it ${observation.kind}.`;
    const disputed = isFinal(operation.status) && contradictsLate(state, observation);
    return [
      timelineRow(operation, [entry]),
      ...(disputed ? [caseFor(operation, { kind: 'discrepancy', summary })] : []),
    ];
  }
}
