import { SqlMigration } from './sql-migration.js';

export class Reconciling extends SqlMigration {
  readonly name = 'Reconciliation0000000000004';
  protected readonly sql = `
    CREATE INDEX ON operations (connection_id, ended_at, id) WHERE ended_at IS NOT NULL;

    CREATE TABLE reconciliations (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      source text NOT NULL CHECK (source IN ('rail', 'statement')),
      daily boolean NOT NULL,
      currency text,
      period_from timestamptz NOT NULL,
      period_to timestamptz NOT NULL CHECK (period_to > period_from),
      status text NOT NULL CHECK (status IN ('running', 'completed', 'failed')),
      progress jsonb NOT NULL,
      error text,
      created_at timestamptz NOT NULL,
      ended_at timestamptz
    );
    CREATE INDEX ON reconciliations (connection_id, id);
    CREATE UNIQUE INDEX one_run_a_day ON reconciliations (connection_id, period_from) WHERE daily;

    -- These two hold a run's work only while it lasts, so PostgreSQL has no statistics for it. Each
    -- key starts with the run's id, which leaves the planner one index for each question.
    CREATE TABLE reconciliation_records (
      key text COLLATE "C" PRIMARY KEY,
      reconciliation_id text COLLATE "C" NOT NULL,
      provider_id text COLLATE "C" NOT NULL,
      named_id text COLLATE "C",
      refund_of text COLLATE "C",
      kind text,
      status text NOT NULL,
      amount numeric NOT NULL,
      currency text NOT NULL,
      fee_amount numeric,
      fee_currency text,
      at timestamptz NOT NULL,
      copy int NOT NULL,
      line int,
      operation_id text COLLATE "C"
    );
    CREATE INDEX ON reconciliation_records (operation_id) WHERE operation_id IS NOT NULL;

    CREATE TABLE reconciliation_doubts (
      key text COLLATE "C" PRIMARY KEY,
      operation_id text COLLATE "C" NOT NULL
    );

    CREATE TABLE discrepancies (
      id text COLLATE "C" PRIMARY KEY,
      reconciliation_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      kind text NOT NULL,
      subject text COLLATE "C" NOT NULL,
      signature text NOT NULL,
      payment_id text COLLATE "C",
      operation_id text COLLATE "C",
      provider_id text,
      ours json,
      theirs json,
      summary text NOT NULL,
      at timestamptz,
      cleared_by text COLLATE "C"
    );
    CREATE INDEX ON discrepancies (reconciliation_id, id);
    CREATE INDEX ON discrepancies (connection_id, id) WHERE cleared_by IS NULL;
    CREATE INDEX ON discrepancies (subject) WHERE cleared_by IS NULL;
    CREATE INDEX ON cases (subject, id) WHERE kind = 'discrepancy';
  `;
}
