// What a team would assemble: keys in Redis with @node-idempotency/core, one prepared statement for
// each step, and Graphile Worker with its batching on. WORKER=on runs the worker in this process too.
import { createHmac, randomUUID } from 'node:crypto';
import { Body, Controller, Headers, Module, Post } from '@nestjs/common';
import { Idempotency } from '@node-idempotency/core';
import { RedisStorageAdapter } from '@node-idempotency/storage-adapter-redis';
import { Logger, run, runMigrations } from 'graphile-worker';
import pg from 'pg';
import { request } from 'undici';
import { CreatePayment, serve } from './serve.js';

const { DATABASE_URL, REDIS_URL, WORKER, PROVIDER_URL, WEBHOOK_URL, WEBHOOK_SECRET } = process.env;

const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 10 });
const logger = new Logger(() => () => undefined);
const storage = new RedisStorageAdapter({ url: REDIS_URL });
const idempotency = new Idempotency(storage, { enforceIdempotency: true });

await storage.connect();
await runMigrations({ connectionString: DATABASE_URL, logger });
await pool.query(`
  CREATE TABLE payments (
    id uuid PRIMARY KEY, merchant text, amount numeric, currency text, status text, reference text,
    customer text, metadata json, provider_id text, created_at timestamptz, UNIQUE (merchant, reference));
  CREATE TABLE timeline (payment_id uuid, summary text, at timestamptz DEFAULT now());
  CREATE INDEX ON timeline (payment_id);
  CREATE TABLE attempts (id uuid PRIMARY KEY, payment_id uuid, expires_at timestamptz);
  CREATE TABLE ledger (payment_id uuid, account text, amount numeric, currency text);
  CREATE INDEX ON ledger (account, currency);
  CREATE TABLE events (id uuid PRIMARY KEY, body json);
  CREATE TABLE deliveries (event_id uuid, status int, at timestamptz DEFAULT now());
  CREATE INDEX ON deliveries (event_id)`);

const STATEMENTS = {
  accept: `
    WITH payment AS (INSERT INTO payments VALUES ($1, $2, $3, $4, 'accepted', $5, $6, $7, NULL, $8)),
         entry AS (INSERT INTO timeline VALUES ($1, 'Accepted.'))
    SELECT id FROM graphile_worker.add_job('send', json_build_object('id', $1))`,
  start: `
    WITH payment AS (
      UPDATE payments SET status = 'processing' WHERE id = $1 AND status = 'accepted' RETURNING *),
    attempt AS (INSERT INTO attempts SELECT $2, id, $3 FROM payment),
    entry AS (INSERT INTO timeline SELECT id, 'Sending.' FROM payment)
    SELECT * FROM payment`,
  complete: `
    WITH payment AS (
      UPDATE payments SET status = 'completed', provider_id = $2 WHERE id = $1 RETURNING *),
    entry AS (INSERT INTO timeline SELECT id, 'Completed.' FROM payment),
    postings AS (
      INSERT INTO ledger SELECT id, account, sign * amount, currency
      FROM payment, (VALUES ('balance', 1), ('customers', -1)) side(account, sign)),
    event AS (INSERT INTO events VALUES ($3, $4))
    SELECT id FROM graphile_worker.add_job('webhook', $4)`,
  delivered: `
    WITH entry AS (INSERT INTO timeline VALUES ($3, 'Webhook sent.'))
    INSERT INTO deliveries VALUES ($1, $2)`,
};

const sql = (name: keyof typeof STATEMENTS, ...values) =>
  pool.query({ name, text: STATEMENTS[name], values });

const post = (url, body, headers = {}) =>
  request(url, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json', ...headers },
  });

async function send({ id }) {
  const expires_at = new Date(Date.now() + 30_000);
  const [payment] = (await sql('start', id, randomUUID(), expires_at)).rows;
  if (!payment) return;
  const { amount, currency } = payment;
  const transfer = JSON.stringify({ id, kind: 'charge', amount, currency, expires_at });
  const { status, provider_id } = await (
    await post(`${PROVIDER_URL}/transfers`, transfer)
  ).body.json();
  const data = { ...payment, status, provider_id };
  const event = { id: randomUUID(), type: 'payment.completed', timestamp: new Date(), data };
  await sql('complete', id, provider_id, event.id, JSON.stringify(event));
}

async function webhook(event) {
  const body = JSON.stringify(event);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', Buffer.from(WEBHOOK_SECRET, 'base64'))
    .update(`${event.id}.${timestamp}.${body}`)
    .digest('base64');
  const answer = await post(WEBHOOK_URL, body, {
    'webhook-id': event.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  });
  await answer.body.dump();
  await sql('delivered', event.id, answer.statusCode, event.data.id);
}

@Controller()
class PaymentsController {
  @Post('payments')
  async create(@Headers() headers: Record<string, string>, @Body() body: CreatePayment) {
    const merchant = headers.authorization;
    const call = { headers, body, method: 'POST', path: `${merchant}/payments` };
    const first = await idempotency.onRequest(call);
    if (first) return first.body;

    const payment = { id: randomUUID(), ...body, status: 'accepted', createdAt: new Date() };
    const { id, amount, currency, reference, customer, metadata, createdAt } = payment;
    await sql('accept', id, merchant, amount, currency, reference, customer, metadata, createdAt);
    await idempotency.onResponse(call, { body: payment });
    return payment;
  }
}

@Module({ controllers: [PaymentsController] })
class AppModule {}

if (WORKER === 'on') {
  const worker = {
    connectionString: DATABASE_URL,
    maxPoolSize: 4,
    concurrentJobs: 512,
    localQueue: { size: 512 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
    logger,
  };
  await run({ preset: { worker }, taskList: { send, webhook }, noHandleSignals: true });
}
await serve(AppModule);
