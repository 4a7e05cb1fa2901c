import { SqlMigration } from './sql-migration.js';

export class Accounting extends SqlMigration {
  readonly name = 'Accounting0000000000003';
  protected readonly sql = `
    -- The sum of a connection's entries up to and including a position, as a list by currency.
    CREATE TABLE balance_checkpoints (
      connection_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      position bigint NOT NULL,
      totals jsonb NOT NULL,
      PRIMARY KEY (connection_id, merchant_id)
    );

    CREATE TABLE adjustments (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      direction text NOT NULL CHECK (direction IN ('in', 'out')),
      amount numeric(78) NOT NULL CHECK (amount > 0),
      currency text NOT NULL,
      reason text NOT NULL,
      actor text NOT NULL,
      created_at timestamptz NOT NULL
    );
    CREATE INDEX ON adjustments (connection_id, id);
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON adjustments
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

    CREATE TABLE settlements (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      connection_name text NOT NULL,
      currency text NOT NULL,
      decimals int NOT NULL,
      timezone text NOT NULL,
      number int NOT NULL,
      since timestamptz,
      until timestamptz NOT NULL,
      prior_position bigint NOT NULL,
      last_position bigint NOT NULL,
      scan_after bigint NOT NULL,
      next_scan_after bigint NOT NULL,
      opening_balance numeric NOT NULL,
      gross numeric NOT NULL,
      fee numeric NOT NULL,
      line_count int NOT NULL,
      created_at timestamptz NOT NULL,
      CONSTRAINT settlement_number UNIQUE (connection_id, merchant_id, currency, number),
      CONSTRAINT settlement_advances CHECK (until > since AND last_position >= prior_position)
    );
    CREATE INDEX ON settlements (merchant_id, id);
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON settlements
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
  `;
}
