import { SqlMigration } from './sql-migration.js';

// Tables on the payment path have no foreign keys: each would lock its busy parent row on every
// insert. Ids are compared as bytes, which keeps them in order of time.
export class Core extends SqlMigration {
  readonly name = 'Core0000000000001';
  protected readonly sql = `
    CREATE FUNCTION require_fresh(fresh boolean, what text) RETURNS boolean LANGUAGE plpgsql AS $$
    BEGIN
      IF NOT fresh THEN RAISE EXCEPTION '% is stale', what USING ERRCODE = 'PO001'; END IF;
      RETURN true;
    END $$;

    CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
    END $$;

    CREATE TABLE installation (
      only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
      secret_key_ids text[] NOT NULL DEFAULT '{}',
      database_identity text,
      position_offset bigint NOT NULL DEFAULT 0
    );
    INSERT INTO installation DEFAULT VALUES;

    -- A row's position is the id of the transaction that wrote it. No transaction below the
    -- watermark is still running, so a reader that stops there can never skip a late commit. The
    -- offset keeps positions rising after a move to a cluster whose transaction ids are lower.
    CREATE FUNCTION commit_position() RETURNS bigint LANGUAGE plpgsql AS $$
    BEGIN
      RETURN pg_current_xact_id()::text::bigint + (SELECT position_offset FROM installation);
    END $$;
    CREATE FUNCTION commit_watermark() RETURNS bigint LANGUAGE sql STABLE AS $$
      SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint + position_offset
      FROM installation
    $$;

    CREATE TABLE merchants (
      id text COLLATE "C" PRIMARY KEY,
      name text NOT NULL,
      created_at timestamptz NOT NULL
    );

    CREATE TABLE operators (
      id text COLLATE "C" PRIMARY KEY,
      name text NOT NULL,
      role text NOT NULL CHECK (role IN ('viewer', 'operator', 'admin')),
      created_at timestamptz NOT NULL
    );

    CREATE TABLE api_keys (
      id text COLLATE "C" PRIMARY KEY,
      owner_id text COLLATE "C" NOT NULL,
      hash bytea NOT NULL UNIQUE,
      last_four text NOT NULL,
      created_at timestamptz NOT NULL,
      revoked_at timestamptz
    );
    CREATE INDEX ON api_keys (owner_id, id);

    CREATE TABLE connections (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL REFERENCES merchants,
      name text NOT NULL,
      rail text NOT NULL,
      sealed_settings text NOT NULL,
      signer text CONSTRAINT connection_signer UNIQUE,
      next_sequence bigint NOT NULL DEFAULT 0,
      limits jsonb NOT NULL,
      timezone text NOT NULL,
      paused boolean NOT NULL,
      revision int NOT NULL,
      notice_hash bytea NOT NULL UNIQUE,
      sealed_notice_token text NOT NULL,
      created_at timestamptz NOT NULL,
      CONSTRAINT connection_name UNIQUE (merchant_id, name)
    );

    -- Processes keep these four tables in memory for as long as the stamp stays the same. It is
    -- replaced at the commit, so its lock is always the last to be taken, and is held briefly.
    CREATE TABLE cache_stamp (
      only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
      stamp text NOT NULL DEFAULT 'new'
    );
    INSERT INTO cache_stamp DEFAULT VALUES;
    CREATE FUNCTION replace_cache_stamp() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
      this_commit text := concat_ws(' ', pg_current_xact_id(), now());
    BEGIN
      UPDATE cache_stamp SET stamp = this_commit WHERE stamp <> this_commit;
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER cached AFTER UPDATE OR DELETE ON merchants
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION replace_cache_stamp();
    CREATE CONSTRAINT TRIGGER cached AFTER UPDATE OR DELETE ON operators
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION replace_cache_stamp();
    CREATE CONSTRAINT TRIGGER cached AFTER INSERT OR UPDATE OR DELETE ON api_keys
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION replace_cache_stamp();
    CREATE CONSTRAINT TRIGGER cached AFTER INSERT OR UPDATE OF revision OR DELETE ON connections
      INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION replace_cache_stamp();

    CREATE FUNCTION digest64(value text) RETURNS bigint LANGUAGE sql STABLE
    RETURN ('x' || encode(substr(sha256(convert_to(value, 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint;

    -- Keys come in random order and stay for ever, so their index soon outgrows any cache. With
    -- digests in place of the text, it is a quarter of the size.
    CREATE TABLE idempotency_keys (
      key_digest bigint NOT NULL,
      scope_digest bigint NOT NULL,
      key text COLLATE "C" NOT NULL,
      owner_id text COLLATE "C" NOT NULL,
      operation text COLLATE "C" NOT NULL,
      request_id text NOT NULL,
      fingerprint bytea NOT NULL,
      resource_id text NOT NULL,
      status int NOT NULL,
      location text,
      response text,
      sealed boolean NOT NULL,
      created_at timestamptz NOT NULL,
      PRIMARY KEY (key_digest, scope_digest)
    );
    CREATE INDEX ON idempotency_keys (created_at) WHERE response IS NOT NULL;

    CREATE TABLE operations (
      id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      connection_name text NOT NULL,
      payment_id text COLLATE "C" NOT NULL,
      kind text NOT NULL,
      origin text NOT NULL,
      status text NOT NULL,
      version int NOT NULL,
      livemode boolean NOT NULL,
      amount numeric(78) NOT NULL,
      currency text NOT NULL,
      settled_amount numeric(78),
      refunded_amount numeric(78) NOT NULL DEFAULT 0,
      reserved_amount numeric(78) NOT NULL DEFAULT 0,
      reversed_amount numeric(78) NOT NULL DEFAULT 0,
      fee_amount numeric(78),
      fee_currency text,
      idempotency_key text,
      reference text COLLATE "C",
      customer text COLLATE "C",
      reason text,
      instrument json,
      metadata json,
      provider_id text COLLATE "C",
      details jsonb,
      next_action jsonb,
      failure jsonb,
      reversals jsonb,
      progress jsonb NOT NULL DEFAULT '{}',
      refund_turn boolean NOT NULL DEFAULT false,
      deadline timestamptz NOT NULL,
      cancel_requested_at timestamptz,
      created_at timestamptz NOT NULL,
      updated_at timestamptz NOT NULL,
      ended_at timestamptz,
      PRIMARY KEY (id, merchant_id),
      CONSTRAINT operation_valid CHECK (
        amount > 0
        AND kind IN ('charge', 'payout', 'refund')
        AND status IN ('held', 'accepted', 'processing', 'unknown', 'confirmed',
                       'completed', 'failed', 'canceled')
      ),
      CONSTRAINT refund_cap CHECK (reserved_amount BETWEEN 0 AND coalesce(settled_amount, 0))
    );
    CREATE INDEX ON operations (merchant_id, id);
    CREATE INDEX ON operations (status, merchant_id, id) WHERE status <> 'completed';
    CREATE INDEX ON operations (customer, merchant_id, id) WHERE customer IS NOT NULL;
    CREATE INDEX ON operations (payment_id, id) WHERE kind = 'refund';
    -- These serve the rarer filters of lists, and cost nothing when a charge is accepted.
    CREATE INDEX ON operations (merchant_id, id) WHERE kind = 'payout';
    CREATE INDEX ON operations (amount, id) WHERE status = 'completed';
    CREATE INDEX ON operations ((details ->> 'last_four'), id) WHERE details ->> 'last_four' IS NOT NULL;
    -- Nulls never collide, so a failed or canceled operation frees its value and can still be found.
    CREATE UNIQUE INDEX operation_reference ON operations (
      reference, merchant_id, (CASE WHEN status IN ('failed', 'canceled') THEN NULL
                                    WHEN kind = 'refund' THEN payment_id ELSE '' END)
    ) WHERE reference IS NOT NULL;
    CREATE UNIQUE INDEX operation_provider_id ON operations (
      provider_id, merchant_id,
      (CASE WHEN status IN ('failed', 'canceled') THEN NULL ELSE connection_id END)
    ) WHERE provider_id IS NOT NULL;
    CREATE UNIQUE INDEX operation_refund_turn ON operations (payment_id, merchant_id)
      WHERE refund_turn;

    CREATE TABLE payout_totals (
      connection_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      currency text NOT NULL,
      minute timestamptz NOT NULL,
      amount numeric NOT NULL,
      PRIMARY KEY (connection_id, merchant_id, currency, minute)
    );

    -- The payouts of the 24 hours before a time that are not failed or canceled. Only the minute in
    -- which that day began is read from the operations, and only if it had payouts.
    CREATE FUNCTION daily_payouts(connection text, merchant text, code text, at timestamptz)
    RETURNS numeric LANGUAGE plpgsql STABLE AS $$
    DECLARE
      since timestamptz := at - interval '24 hours';
      edge timestamptz := date_trunc('minute', since);
      since_ms bigint := extract(epoch FROM since) * 1000;
      edge_ms bigint := extract(epoch FROM edge) * 1000;
      total numeric;
      at_edge numeric;
    BEGIN
      SELECT coalesce(sum(amount) FILTER (WHERE minute > edge), 0),
             coalesce(sum(amount) FILTER (WHERE minute = edge), 0)
      INTO total, at_edge FROM payout_totals
      WHERE connection_id = connection AND merchant_id = merchant AND currency = code AND minute >= edge;
      IF at_edge = 0 THEN RETURN total; END IF;
      RETURN total + (
        SELECT coalesce(sum(coalesce(settled_amount, amount)), 0) FROM operations
        WHERE merchant_id = merchant AND id >= 'pay_' || lpad(to_hex(since_ms), 12, '0')
          AND id < 'pay_' || lpad(to_hex(edge_ms + 60000), 12, '0')
          AND connection_id = connection AND currency = code AND kind = 'payout'
          AND status NOT IN ('failed', 'canceled'));
    END $$;

    -- The lock holds off other payouts until the commit. Being volatile, this reads what was committed
    -- while it waited, which the statement that calls it cannot see.
    CREATE FUNCTION require_daily_payouts(connection text, merchant text, code text, at timestamptz,
                                          at_most numeric)
    RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
    BEGIN
      PERFORM pg_advisory_xact_lock(hashtextextended('payouts ' || connection || ' ' || code, 0));
      IF (SELECT daily_payouts(connection, merchant, code, at)) > at_most THEN
        RAISE check_violation USING CONSTRAINT = 'daily_total';
      END IF;
      RETURN true;
    END $$;

    CREATE TABLE attempts (
      operation_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      number int NOT NULL,
      id text COLLATE "C" NOT NULL,
      purpose text NOT NULL,
      started_at timestamptz NOT NULL,
      plan jsonb NOT NULL,
      sealed_bytes text,
      transaction_hash text COLLATE "C",
      voided_at timestamptz,
      PRIMARY KEY (operation_id, merchant_id, number)
    );
    CREATE INDEX ON attempts (id);
    CREATE INDEX ON attempts (merchant_id, ((plan->>'sequence')::bigint))
      WHERE plan->'reserves' IS NOT NULL;
    CREATE INDEX ON attempts (transaction_hash) WHERE transaction_hash IS NOT NULL;

    CREATE TABLE timeline (
      payment_id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      seq bigint GENERATED ALWAYS AS IDENTITY,
      operation_id text NOT NULL,
      request_id text COLLATE "C",
      at timestamptz NOT NULL,
      entries json NOT NULL,
      PRIMARY KEY (payment_id, merchant_id, seq)
    );
    CREATE INDEX ON timeline (request_id) WHERE request_id IS NOT NULL;
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON timeline
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

    CREATE TABLE audit_entries (
      id text COLLATE "C" PRIMARY KEY,
      operator_id text COLLATE "C" NOT NULL,
      actor text NOT NULL,
      action text NOT NULL,
      resource_id text COLLATE "C" NOT NULL,
      reason text,
      details jsonb,
      request_id text NOT NULL,
      at timestamptz NOT NULL
    );
    CREATE INDEX ON audit_entries (resource_id, id);
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_entries
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

    CREATE TABLE outbox (
      id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      lane text COLLATE "C" NOT NULL,
      due_at timestamptz NOT NULL,
      lease text,
      woken boolean NOT NULL DEFAULT false,
      failures int NOT NULL DEFAULT 0,
      payload jsonb,
      PRIMARY KEY (id, merchant_id)
    ) WITH (autovacuum_vacuum_scale_factor = 0.01, vacuum_truncate = false);
    CREATE INDEX ON outbox (lane, due_at);

    CREATE TABLE cases (
      id text COLLATE "C" PRIMARY KEY,
      merchant_id text COLLATE "C" NOT NULL,
      kind text NOT NULL,
      subject text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C",
      payment_id text COLLATE "C",
      summary text NOT NULL,
      opened_at timestamptz NOT NULL,
      closed_at timestamptz,
      closed_by text,
      close_reason text
    );
    CREATE UNIQUE INDEX one_open_case ON cases (subject, merchant_id, kind) WHERE closed_at IS NULL;
    CREATE INDEX ON cases (id) WHERE closed_at IS NULL;
    CREATE INDEX ON cases (kind, id);
    CREATE INDEX ON cases (payment_id) WHERE payment_id IS NOT NULL;

    CREATE TABLE events (
      id text COLLATE "C" NOT NULL,
      merchant_id text COLLATE "C" NOT NULL,
      position bigint NOT NULL,
      type text NOT NULL,
      payment_id text COLLATE "C" NOT NULL,
      operation_id text NOT NULL,
      body text NOT NULL,
      PRIMARY KEY (id, merchant_id)
    );
    CREATE INDEX ON events (merchant_id, position, id);
    CREATE INDEX ON events (merchant_id, type, position, id) WHERE type <> 'payment.completed';
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

    -- One row moves an amount from one account to another, so no posting can fail to sum to zero.
    CREATE TABLE ledger_entries (
      merchant_id text COLLATE "C" NOT NULL,
      connection_id text COLLATE "C" NOT NULL,
      position bigint NOT NULL,
      seq bigint GENERATED ALWAYS AS IDENTITY,
      type text NOT NULL,
      source_id text COLLATE "C" NOT NULL,
      from_account text NOT NULL,
      to_account text NOT NULL,
      amount numeric(78) NOT NULL,
      currency text NOT NULL,
      at timestamptz NOT NULL,
      PRIMARY KEY (connection_id, merchant_id, position, seq),
      CONSTRAINT entry_valid CHECK (amount > 0 AND from_account <> to_account)
    );
    CREATE INDEX ON ledger_entries (source_id);
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_entries
      FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
  `;
}
