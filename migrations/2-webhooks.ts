import { SqlMigration } from './sql-migration.js';

export class Webhooks extends SqlMigration {
  readonly name = 'Webhooks0000000000002';
  protected readonly sql = `
    CREATE INDEX ON events (payment_id);

    CREATE TABLE webhook_endpoints (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL REFERENCES merchants,
      url text NOT NULL,
      event_types text[] NOT NULL,
      sealed_secret text NOT NULL,
      sealed_previous_secret text,
      previous_secret_expires_at timestamptz,
      disabled_reason text CHECK (disabled_reason IN ('requested', 'gone', 'failing')),
      active_since timestamptz NOT NULL,
      created_at timestamptz NOT NULL
    );
    CREATE INDEX ON webhook_endpoints (merchant_id, id);

    CREATE TABLE delivery_attempts (
      event_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      id text COLLATE "C" NOT NULL,
      endpoint_id text COLLATE "C" NOT NULL,
      trigger text NOT NULL,
      number int NOT NULL,
      delivered boolean NOT NULL,
      duration_ms int NOT NULL,
      status int,
      response text,
      error text,
      next_attempt_at timestamptz,
      PRIMARY KEY (event_id, merchant_id, id)
    );
    -- An endpoint's health is three probes of this index, so no delivery updates the endpoint.
    CREATE INDEX ON delivery_attempts (endpoint_id, delivered, id);
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON delivery_attempts
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

    -- A delivery that leaves the outbox without arriving is kept here until it does.
    CREATE TABLE missed_deliveries (
      endpoint_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      event_id text COLLATE "C" NOT NULL,
      PRIMARY KEY (endpoint_id, merchant_id, event_id)
    );
  `;
}
