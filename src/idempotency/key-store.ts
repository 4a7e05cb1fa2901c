import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Batcher } from '../platform/batcher.js';
import { Config } from '../platform/config.js';
import { Database, prepared } from '../platform/database/database.js';
import { WriteKind, type Write } from '../platform/database/write.js';
import { Lifecycle } from '../platform/lifecycle.js';
import { Secrets } from '../platform/secrets.js';
import { digestsOf, isRowOf } from './key-sql.js';

export interface KeyScope {
  key: string;
  ownerId: string;
  operation: string;
}

/** What the first request under a key was, and was told. */
export interface KeyRecord {
  requestId: string;
  fingerprint: string;
  resourceId: string;
  status: number;
  location: string | null;
  /** Null once the replay TTL has passed. */
  response: string | null;
  /** The response holds a secret, so it is stored encrypted and never cached. */
  sealed: boolean;
}

type KeyRow = KeyScope & KeyRecord;

const SWEEP_BATCH = 2_000;
const SWEEP_PAUSE_MS = 60_000;

const claimKey = new WriteKind<KeyRow>({
  name: 'claim_key',
  role: 'gate',
  columns: {
    key: 'text',
    ownerId: 'text',
    operation: 'text',
    requestId: 'text',
    fingerprint: 'text',
    resourceId: 'text',
    status: 'int',
    location: 'text',
    response: 'text',
    sealed: 'boolean',
  },
  // Sorted, so that two batches which share keys wait for each other and cannot deadlock.
  sql: (rows) => `
    INSERT INTO idempotency_keys (key_digest, scope_digest, key, owner_id, operation, request_id,
                                  fingerprint, resource_id, status, location, response, sealed, created_at)
    SELECT ${digestsOf('key', 'owner_id', 'operation')}, key, owner_id, operation, request_id,
           decode(fingerprint, 'hex'), resource_id, status, location, response, sealed, now()
    FROM ${rows} ORDER BY 1, 2
    ON CONFLICT (key_digest, scope_digest) DO NOTHING
    RETURNING request_id`,
  followUp: (rows, claimed) =>
    `SELECT member FROM ${rows} WHERE request_id NOT IN (SELECT request_id FROM ${claimed})`,
});

const READ_KEYS = prepared(`
  SELECT wanted.place::int, k.request_id, encode(k.fingerprint, 'hex') AS fingerprint,
         k.resource_id, k.status, k.location, k.sealed,
         CASE WHEN k.created_at > now() - $4 * interval '1 ms' THEN k.response END AS response
  FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY wanted(key, owner_id, operation, place)
  JOIN idempotency_keys k ON ${isRowOf('wanted.key', 'wanted.owner_id', 'wanted.operation')}`);

/** Keys are kept for ever. Only their responses expire. */
@Injectable()
export class KeyStore implements OnApplicationBootstrap {
  private readonly reader = new Batcher((scopes: KeyScope[]) => this.read(scopes));

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly lifecycle: Lifecycle,
    private readonly secrets: Secrets,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.roles.includes('worker')) return;
    const pauseMs = Math.min(SWEEP_PAUSE_MS, Math.max(250, this.config.replayTtlMs));
    this.lifecycle.repeat('response sweep', pauseMs, () => this.sweep());
  }

  /** The gate of a request's change: it turns the change away if the key is taken. */
  claim(scope: KeyScope, record: KeyRecord): Write {
    const response =
      record.sealed && record.response !== null
        ? this.secrets.seal(record.response, record.requestId)
        : record.response;
    const { key, ownerId, operation } = scope;
    const { requestId, fingerprint, resourceId, status, location, sealed } = record;
    return claimKey.of({
      key,
      ownerId,
      operation,
      requestId,
      fingerprint,
      resourceId,
      status,
      location,
      response,
      sealed,
    });
  }

  find(scope: KeyScope): Promise<KeyRecord | undefined> {
    return this.reader.submit(scope);
  }

  private async read(scopes: KeyScope[]): Promise<(KeyRecord | undefined)[]> {
    const rows = await this.database.query<KeyRow & { place: number }>(READ_KEYS, [
      scopes.map(({ key }) => key),
      scopes.map(({ ownerId }) => ownerId),
      scopes.map(({ operation }) => operation),
      this.config.replayTtlMs,
    ]);
    const records = new Map(rows.map((row) => [row.place - 1, this.opened(row)]));
    return scopes.map((_scope, index) => records.get(index));
  }

  private opened(row: KeyRow): KeyRecord {
    if (!row.sealed || row.response === null) return row;
    return { ...row, response: this.secrets.open(row.response, row.requestId) };
  }

  private async sweep(): Promise<void> {
    let dropped: unknown[];
    do {
      dropped = await this.database.query(
        `UPDATE idempotency_keys SET response = NULL
         WHERE ctid = ANY (ARRAY(
           SELECT ctid FROM idempotency_keys
           WHERE response IS NOT NULL AND created_at <= now() - $1 * interval '1 ms'
           ORDER BY created_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))
         RETURNING true`,
        [this.config.replayTtlMs, SWEEP_BATCH],
      );
    } while (dropped.length === SWEEP_BATCH && !this.lifecycle.stopping.aborted);
  }
}
