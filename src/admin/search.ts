import { Injectable } from '@nestjs/common';
import { hasKey } from '../idempotency/key-sql.js';
import type { Status } from '../payments/machine/statuses.js';
import { Database } from '../platform/database/database.js';

const MAX_MATCHES = 100;

/** Each gives the ids of operations, through an index. `$1` holds the spellings of what is sought. */
const SOURCES = {
  id: 'SELECT id FROM operations WHERE id = ANY ($1)',
  idempotency_key: `
    SELECT resource_id FROM unnest($1::text[]) spelling, idempotency_keys k WHERE ${hasKey('spelling')}`,
  reference: 'SELECT id FROM operations WHERE reference = ANY ($1)',
  provider_id: 'SELECT id FROM operations WHERE provider_id = ANY ($1::text[] || $2::text[])',
  transaction_hash: 'SELECT operation_id FROM attempts WHERE transaction_hash = ANY ($2)',
  request_id: 'SELECT payment_id FROM timeline WHERE request_id = ANY ($1)',
  attempt_id: 'SELECT operation_id FROM attempts WHERE id = ANY ($1)',
  event_id: 'SELECT payment_id FROM events WHERE id = ANY ($1)',
  // A probe for each endpoint, and only for such an id, spares every delivery one more index.
  delivery_attempt_id: `
    SELECT e.payment_id FROM webhook_endpoints w, unnest(ARRAY[true, false]) result, LATERAL (
      SELECT event_id FROM delivery_attempts
      WHERE endpoint_id = w.id AND delivered = result AND id = ANY ($1) LIMIT 1) a, events e
    WHERE starts_with(($1::text[])[2], 'del_') AND e.id = a.event_id`,
  case_id: 'SELECT payment_id FROM cases WHERE id = ANY ($1)',
  customer: 'SELECT id FROM operations WHERE customer = ANY ($1) ORDER BY id DESC',
};

export const SEARCHED = Object.keys(SOURCES);

const MATCHES = Object.entries(SOURCES)
  .map(([name, sql], rank) => `SELECT ${rank}, '${name}', * FROM (${sql} LIMIT ${MAX_MATCHES}) s`)
  .join(' UNION ALL ');

const SEARCH = `
  WITH hit(rank, matched, id) AS (${MATCHES})
  SELECT DISTINCT ON (p.id) p.id, p.merchant_id, p.connection_id, hit.matched,
    p.status, p.amount::text, p.currency, p.reference
  FROM hit
  JOIN operations o ON o.id = hit.id
  JOIN operations p ON p.id = o.payment_id AND p.merchant_id = o.merchant_id
  ORDER BY p.id DESC, hit.rank LIMIT ${MAX_MATCHES}`;

interface Match {
  id: string;
  merchantId: string;
  connectionId: string;
  matched: string;
  status: Status;
  amount: string;
  currency: string;
  reference: string | null;
}

/** Finds payments by anything that a merchant, a log or a provider might quote. */
@Injectable()
export class Search {
  constructor(private readonly database: Database) {}

  async find(text: string) {
    const trimmed = text.trim();
    const hashes = /^(0x)?[0-9a-f]{64}$/i.test(trimmed)
      ? [trimmed.toLowerCase(), trimmed.toUpperCase()]
      : [];
    const rows = await this.database.query<Match>(SEARCH, [
      [text, trimmed],
      [trimmed, ...hashes],
    ]);
    return rows.map(({ id, merchantId, connectionId, ...rest }) => ({
      payment_id: id,
      merchant_id: merchantId,
      connection_id: connectionId,
      ...rest,
    }));
  }
}
