import { Injectable } from '@nestjs/common';
import { Connections, type OpenConnection } from '../../connections/connections.js';
import { Batcher } from '../../platform/batcher.js';
import { Config } from '../../platform/config.js';
import { Database, prepared } from '../../platform/database/database.js';
import type { Caller } from '../../platform/http/caller.js';
import { found } from '../../platform/http/problem.js';
import { isId } from '../../platform/ids.js';
import { Secrets } from '../../platform/secrets.js';
import type { Observation } from '../../rails/observation.js';
import { noAnswer } from '../../rails/provider-call.js';
import type { Attempt, Transfer } from '../../rails/rail.js';
import { nextStep } from '../machine/next-step.js';
import type { Context, State } from '../machine/state.js';
import { Operation } from '../operation.entity.js';

export type OperationKey = Pick<Operation, 'id' | 'merchantId'>;

/** An operation with all that a decision about it needs, read in one snapshot. */
export interface Loaded extends State {
  connection: OpenConnection;
}

type StoredAttempt = Omit<Attempt, 'startedAt' | 'voidedAt'> & {
  startedAt: string;
  voidedAt: string | null;
};
type Row = Operation & { connectionRevision: number; attempts: StoredAttempt[] | null };

const LOAD = prepared(`
  SELECT o.*,
    (SELECT revision FROM connections WHERE id = o.connection_id) AS connection_revision,
    (SELECT json_agg(json_build_object(
        'id', a.id, 'number', a.number, 'purpose', a.purpose, 'startedAt', a.started_at,
        'plan', a.plan, 'transactionHash', a.transaction_hash, 'signedBytes', a.sealed_bytes,
        'voidedAt', a.voided_at) ORDER BY a.number)
     FROM attempts a WHERE a.operation_id = o.id AND a.merchant_id = o.merchant_id) AS attempts
  FROM unnest($1::text[], $2::text[]) wanted(id, merchant_id)
  JOIN operations o USING (id, merchant_id)`);

@Injectable()
export class OperationStore {
  private readonly reader = new Batcher((keys: OperationKey[]) => this.read(keys));

  constructor(
    private readonly config: Config,
    private readonly connections: Connections,
    private readonly database: Database,
    private readonly secrets: Secrets,
  ) {}

  async load(key: OperationKey): Promise<Loaded> {
    const row = found(await this.reader.submit(key), nounOf(key.id));
    const { connectionRevision, attempts, ...operation } = row;
    return {
      operation,
      attempts: attempts?.map((attempt) => this.revive(attempt)) ?? [],
      connection: await this.connections.get(operation.connectionId, connectionRevision),
    };
  }

  /** A merchant finds only its own operations, and an operator anyone's. */
  async loadFor(caller: Caller, id: string): Promise<Loaded> {
    if (caller.role === 'merchant') return this.load({ id, merchantId: caller.id });
    return this.load(found(await this.database.manager.findOneBy(Operation, { id }), nounOf(id)));
  }

  contextOf({ connection }: Loaded): Context {
    return {
      now: Date.now(),
      random: Math.random,
      retryBaseMs: this.config.retryBaseMs,
      rail: connection.rail.profile,
      paused: connection.paused,
    };
  }

  /** The operation as its rail sees it. */
  async transferOf({ operation, attempts }: State): Promise<Transfer> {
    const { id, kind, amount, currency, reference, instrument, createdAt, providerId, reason } =
      operation;
    const chargeKey = { id: operation.paymentId, merchantId: operation.merchantId };
    const refundOf = kind === 'refund' ? (await this.load(chargeKey)).operation : null;
    return {
      id,
      kind,
      amount,
      currency,
      reference,
      instrument,
      createdAt,
      providerId,
      completed: operation.status === 'completed',
      reversed: operation.reversedAmount > 0n,
      hasFee: operation.feeAmount !== null,
      confirmed: operation.status === 'confirmed',
      reason,
      refundOf,
      attempts,
    };
  }

  /** Asks the rail what became of an operation. A call that fails is an unclear observation. */
  async lookUp(state: Loaded): Promise<Observation> {
    const transfer = await this.transferOf(state);
    return state.connection.rail.lookUp(transfer).catch(noAnswer);
  }

  /** What a worker will do next and when, for an operator to read. Null if nothing is scheduled. */
  async outlook(state: Loaded): Promise<{ action: string; at: Date } | null> {
    const { id, merchantId } = state.operation;
    const [work] = await this.database.query<{ at: Date }>(
      `SELECT CASE WHEN lease IS NULL THEN due_at ELSE now() END AS at
       FROM outbox WHERE id = $1 AND merchant_id = $2`,
      [id, merchantId],
    );
    if (!work) return null;
    const now = Math.max(Date.now(), work.at.getTime());
    const step = nextStep(state, { ...this.contextOf(state), now });
    return { action: step.kind === 'attempt' ? step.purpose : step.kind, at: work.at };
  }

  /** Unlike `load`, this works even if the operation's connection cannot be opened. */
  async paymentIdOf(key: OperationKey): Promise<string> {
    return found(await this.reader.submit(key), nounOf(key.id)).paymentId;
  }

  private async read(keys: OperationKey[]): Promise<(Row | undefined)[]> {
    const rows = await this.database.query<Row>(LOAD, [
      keys.map(({ id }) => id),
      keys.map(({ merchantId }) => merchantId),
    ]);
    const byId = new Map(rows.map((row) => [row.id, row]));
    return keys.map(({ id, merchantId }) => {
      // Another merchant's request in the same batch may have asked for the same id.
      const row = byId.get(id);
      return row?.merchantId === merchantId ? row : undefined;
    });
  }

  private revive({ startedAt, voidedAt, signedBytes, ...attempt }: StoredAttempt): Attempt {
    return {
      ...attempt,
      startedAt: new Date(startedAt),
      voidedAt: voidedAt === null ? null : new Date(voidedAt),
      signedBytes: signedBytes === null ? null : this.secrets.open(signedBytes, attempt.id),
    };
  }
}

function nounOf(id: string): string {
  return isId(id, 'ref') ? 'refund' : 'payment';
}
