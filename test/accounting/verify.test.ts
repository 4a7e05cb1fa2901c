import { createDatabase } from '../support/database.js';
import { HANG_UP } from '../support/http-server.js';
import { payonce } from '../support/process.js';
import { useSystem } from '../support/system.js';
import { eventually } from '../support/eventually.js';
import { adjust, brokenChecks, settle } from './books.js';

const system = useSystem();
const { admin } = system;
const ids = {};

// One of everything, made through the API. Each test then corrupts a copy of the database.
beforeAll(async () => {
  const limits = { USD: { daily_total: '100000', approval_above: '5000' } };
  const shop = await system.shop({ limits });
  const { provider, connection } = shop;
  const made = { connection };
  provider.onSend = (apply) => apply({ fee: '30' });
  made.charge = await shop.paid();
  made.refund = await shop.reaches(await shop.refund(made.charge, '400'), 'completed');
  made.first = await settle(admin, shop);
  made.payout = await shop.paid({ kind: 'payout' });
  made.adjustment = (await adjust(admin, shop).expect(201)).body;
  made.second = await settle(admin, shop);
  made.held = await shop.pay({ amount: '9000' });

  provider.onSend = (apply) => apply({ status: 'declined' });
  made.declined = await shop.reaches(await shop.pay(), 'failed');
  let sends = 0;
  provider.onSend = (apply) => (sends++ === 0 ? [503, { applied: false }] : apply());
  made.retried = await shop.paid();
  provider.onSend = (apply) => apply({ status: 'pending' });
  made.pending = await shop.pay();
  await eventually(() => expect(provider.effects(made.pending)).toHaveLength(1));
  provider.onSend = () => HANG_UP;
  provider.onLookUp = (answer, id) => (id === made.pending.id ? answer() : [501]);
  made.unknown = await shop.pay();
  await admin.caseOpens({ payment_id: made.unknown.id });
  await eventually(async () =>
    expect(await system.database.query('SELECT FROM balance_checkpoints')).toHaveLength(1),
  );

  await system.server.stop();
  for (const [name, { id }] of Object.entries(made)) ids[name] = id;
});

/** Runs SQL on a copy, past the triggers. `:charge` stands for that object's id. */
async function corrupted(sql) {
  const copy = await createDatabase(system.database.name);
  system.onStop(() => copy.drop());
  const named = sql.replace(/(?<!:):(\w+)/g, (_match, name) => `'${ids[name]}'`);
  await copy.query(`SET session_replication_role = replica; ${named}`);
  return { run: (...args) => payonce(args, { DATABASE_URL: copy.url }) };
}

const retell = (name, from, to) =>
  `UPDATE timeline SET entries = replace(entries::text, '${from}', '${to}')::json
   WHERE operation_id = :${name}`;

test('sound data passes', async () => {
  const { code, stdout } = await system.run('verify');
  expect(stdout).toMatch(/All \d+ checks hold/);
  expect(code).toBe(0);
});

test('a fault exits 1 and is printed with its id', async () => {
  const { code, stdout } = await (await corrupted('DELETE FROM outbox')).run('verify');
  expect(stdout).toMatch(new RegExp(`FAIL +work .*\\n +${ids.pending}\\n`));
  expect(code).toBe(1);
});

// Faults that different checks catch share a copy, since each run starts a process.
const ROUNDS = [
  {
    keys: ['charge', 'DELETE FROM idempotency_keys WHERE resource_id = :charge'],
    timelines: ['held', 'DELETE FROM timeline WHERE operation_id = :held'],
    attempts: ['payout', 'DELETE FROM attempts WHERE operation_id = :payout'],
    repeats: ['retried', 'UPDATE attempts SET voided_at = NULL WHERE operation_id = :retried'],
    transitions: ['pending', `UPDATE operations SET status = 'confirmed' WHERE id = :pending`],
    outcomes: ['declined', retell('declined', '"declined"', '"unclear"')],
    events: ['refund', 'DELETE FROM events WHERE operation_id = :refund'],
    work: ['pending', 'DELETE FROM outbox WHERE id = :pending'],
    cases: ['unknown', 'UPDATE cases SET closed_at = now() WHERE subject = :unknown'],
    append_only: ['ledger_entries', 'ALTER TABLE ledger_entries DISABLE TRIGGER append_only'],
    amounts: ['payout', `UPDATE operations SET reversals = '[{"amount": "1"}]' WHERE id = :payout`],
    ledger: ['charge', 'UPDATE operations SET fee_amount = 31 WHERE id = :charge'],
    refunds: ['charge', 'UPDATE operations SET reserved_amount = 0 WHERE id = :charge'],
    payout_totals: ['connection', 'UPDATE payout_totals SET amount = amount - 1'],
    checkpoints: [
      'connection',
      `UPDATE balance_checkpoints SET totals = jsonb_set(totals, '{0,balance}', '7')`,
    ],
    settlement_chain: ['second', 'UPDATE settlements SET opening_balance = 1 WHERE id = :second'],
    settlement_totals: ['second', 'UPDATE settlements SET gross = gross + 1 WHERE id = :second'],
  },
  {
    keys: [
      'payout',
      `INSERT INTO idempotency_keys
       SELECT 1, 1, 'another', owner_id, operation, request_id, fingerprint, resource_id, status,
              location, response, sealed, created_at FROM idempotency_keys WHERE resource_id = :payout`,
    ],
    attempts: ['retried', 'DELETE FROM attempts WHERE operation_id = :retried AND number = 1'],
    transitions: ['charge', retell('charge', '"confirmed"', '"held"')],
    outcomes: ['payout', retell('payout', '"result":"completed"', '"result":"absent"')],
    events: [
      'charge',
      `INSERT INTO events SELECT id || '2', merchant_id, position, type, payment_id, operation_id, body
       FROM events WHERE operation_id = :charge`,
    ],
    cases: ['held', 'DELETE FROM cases WHERE subject = :held'],
    amounts: ['declined', 'UPDATE operations SET settled_amount = 0 WHERE id = :declined'],
    ledger: ['adjustment', 'DELETE FROM adjustments'],
    settlement_chain: ['second', 'DELETE FROM settlements WHERE id = :first'],
    settlement_totals: [
      'second',
      'UPDATE settlements SET next_scan_after = next_scan_after + 100000',
    ],
  },
];

describe.each(ROUNDS.map((faults, index) => [index + 1, faults]))('round %i', (_round, faults) => {
  let broken;
  beforeAll(async () => {
    const statements = Object.values(faults).map(([, sql]) => sql);
    broken = await brokenChecks(await corrupted(statements.join(';')));
  });

  test.each(Object.entries(faults))('the %s check names what was corrupted', (check, [name]) => {
    expect(broken[check]).toEqual([ids[name] ?? name]);
  });

  test('no other check fails', () => {
    expect(Object.keys(broken)).toEqual(Object.keys(faults));
  });
});

test.each([
  [
    'a posting made twice',
    { ledger: 'retried' },
    `INSERT INTO ledger_entries (merchant_id, connection_id, position, type, source_id, from_account, to_account, amount, currency, at)
     SELECT merchant_id, connection_id, commit_position(), type, source_id, from_account, to_account, amount, currency, at
     FROM ledger_entries WHERE source_id = :retried AND type = 'charge'`,
  ],
  [
    'refunds past their charge',
    { refunds: 'charge' },
    `ALTER TABLE operations DROP CONSTRAINT refund_cap;
     UPDATE operations SET settled_amount = 399 WHERE id = :charge`,
  ],
  [
    'a payment that has vanished',
    { keys: 'payout', timelines: 'payout', attempts: 'payout', events: 'payout', ledger: 'payout' },
    'DELETE FROM operations WHERE id = :payout',
  ],
])('%s is caught', async (_fault, culprits, sql) => {
  const broken = await brokenChecks(await corrupted(sql));
  for (const [check, name] of Object.entries(culprits)) expect(broken[check]).toEqual([ids[name]]);
});
