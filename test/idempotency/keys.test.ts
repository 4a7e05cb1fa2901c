import { hash, randomUUID } from 'node:crypto';
import { digestsOf } from '../../src/idempotency/key-sql.js';
import { connect } from '../support/database.js';
import { eventually, times } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const system = useSystem({ env: { PAYONCE_DB_POOL: '2' } });
const ORDER = { amount: '1000', currency: 'USD' };

const paymentsOf = async (shop) => (await shop.read('/payments', { limit: 100 })).data;

function expectReplay(replay, first) {
  expect([replay.status, replay.text]).toEqual([first.status, first.text]);
  expect(replay.headers.location).toBe(first.headers.location);
  expect(replay.headers['idempotent-replayed']).toBe('true');
}

/** Another transaction that has claimed a key, as a request would have, and has not yet ended. */
async function holdKey(shop, key) {
  const client = await connect(system.database.url);
  await client.query('BEGIN');
  await client.query(
    `INSERT INTO idempotency_keys
     VALUES (${digestsOf('$1', '$2', `'payments.create'`)}, $1, $2, 'payments.create',
             'req_first', '\\x00', 'pay_first', 201, NULL, '{}', false, now())`,
    [key, shop.id],
  );
  return (end) => client.query(end).then(() => client.end());
}

const someoneWaitsForALock = () =>
  eventually(async () => {
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    expect(await system.database.query(waiting)).not.toEqual([]);
  });

describe('the key', () => {
  test('is required on payments, refunds and cancels', async () => {
    const shop = await system.shop();
    const { id } = await shop.paid();
    for (const path of ['/payments', `/payments/${id}/refunds`, `/payments/${id}/cancel`]) {
      const { body } = await shop.post(path, {}, null).expect(400);
      expect(body.code).toBe('idempotency_key_missing');
    }
  });

  test.each(['', '""', '"unclosed', '"a"b"', 'é', 'a\tb', 'k'.repeat(301)])(
    '%j is malformed',
    async (key) => {
      const { body } = await (await system.shop()).post('/payments', ORDER, key).expect(400);
      expect(body.code).toBe('idempotency_key_invalid');
    },
  );

  test('sent twice in one request is malformed', async () => {
    const { body } = await (await system.shop()).post('/payments', ORDER, ['a', 'b']).expect(400);
    expect(body.code).toBe('idempotency_key_invalid');
  });

  test.each([
    ['order 1, "a"\\', '"order 1, \\"a\\"\\\\"'],
    ['k'.repeat(300), `"${'k'.repeat(300)}"`],
  ])('is the same bare and in quotes (%#)', async (bare, quoted) => {
    const shop = await system.shop();
    const first = await shop.post('/payments', ORDER, bare).expect(201);
    expectReplay(await shop.post('/payments', ORDER, quoted), first);
  });

  test('belongs to the merchant and the operation, not to the API key', async () => {
    const [shop, other] = await times(2, () => system.shop());
    const first = await shop.post('/payments', ORDER, 'k').expect(201);
    expect((await other.post('/payments', ORDER, 'k').expect(201)).body.id).not.toBe(first.body.id);

    await shop.reaches(first.body, 'completed');
    await shop.post(`/payments/${first.body.id}/refunds`, { amount: 1 }, 'k').expect(201);
    shop.key = (await system.admin.create(`/admin/merchants/${shop.id}/keys`)).api_key;
    expectReplay(await shop.post('/payments', ORDER, 'k'), first);
  });

  test('is stored under digests that must never change', async () => {
    const shop = await system.shop();
    await shop.post('/payments', ORDER, 'a\\x41').expect(201);
    const digest = (text) => String(hash('sha256', text, 'buffer').readBigInt64BE());
    const stored = 'SELECT key_digest, scope_digest FROM idempotency_keys WHERE owner_id = $1';
    expect(await system.database.query(stored, [shop.id])).toEqual([
      { key_digest: digest('a\\x41'), scope_digest: digest(`${shop.id} payments.create a\\x41`) },
    ]);
  });

  test("never shows another merchant's payment, even if their digests collide", async () => {
    const [shop, other] = await times(2, () => system.shop());
    const key = randomUUID();
    await other.post('/payments', ORDER, 'k').expect(201);
    await system.database.query(
      `UPDATE idempotency_keys SET (key_digest, scope_digest) = (${digestsOf('$1', '$2', `'payments.create'`)})
       WHERE owner_id = $3`,
      [key, shop.id, other.id],
    );
    await shop.post('/payments', ORDER, key).expect(503);
    expect(await paymentsOf(shop)).toEqual([]);
    expect((await system.admin.read('/admin/search', { q: key })).data).toEqual([]);
  });
});

describe('a retry', () => {
  test('gets the first status, Location and body, although the payment has moved on', async () => {
    const shop = await system.shop();
    const first = await shop.post('/payments', ORDER, 'k').expect(201);
    expect(first.headers.location).toBe(`/payments/${first.body.id}`);
    expect(first.headers['idempotent-replayed']).toBeUndefined();
    await shop.reaches(first.body, 'completed');

    expectReplay(await shop.post('/payments', ORDER, 'k'), first);
    expect(shop.provider.book).toHaveLength(1);
  });

  test('may be spelled differently', async () => {
    const shop = await system.shop();
    const first = await shop.post(
      '/payments',
      {
        amount: '1000',
        currency: 'USD',
        deadline: '2100-01-01T00:00:00Z',
        source: { a: { x: 1, y: 2 }, b: 1 },
      },
      'k',
    );
    const respelled = `{ "source": {"b": 1, "c": null, "a": {"y": 2, "x": 1}}, "kind": "charge", "customer": null,
      "deadline": "2100-01-01T09:00:00+09:00", "currency": "usd", "amount": 1000 }`;
    expectReplay(await shop.post('/payments', respelled, 'k'), first);
  });

  test('is replayed even if the request would be refused today', async () => {
    const shop = await system.shop();
    const first = await shop.post('/payments', { ...ORDER, reference: 'r' }, 'k').expect(201);
    const second = { name: 'second', rail: 'http', settings: shop.provider.settings() };
    await system.admin.create(`/admin/merchants/${shop.id}/connections`, second);
    await shop.post('/payments', ORDER).expect(400);

    expectReplay(await shop.post('/payments', { ...ORDER, reference: 'r' }, 'k'), first);
  });

  test('of a full refund is replayed, not refused for exceeding the payment', async () => {
    const shop = await system.shop();
    const path = `/payments/${(await shop.paid()).id}/refunds`;
    const first = await shop.post(path, { amount: '1000' }, 'k').expect(201);
    expectReplay(await shop.post(path, { amount: '1000' }, 'k'), first);
  });

  test('of an admin request replays its secret, which is stored encrypted', async () => {
    const key = randomUUID();
    const first = await system.admin.post('/admin/merchants', { name: 'A' }, key).expect(201);
    expectReplay(await system.admin.post('/admin/merchants', { name: 'A' }, key), first);
    expect(
      await system.database.query('SELECT FROM merchants WHERE name = $1', ['A']),
    ).toHaveLength(1);
    const stored = await system.database.query(
      'SELECT response FROM idempotency_keys WHERE key = $1',
      [key],
    );
    expect(stored[0].response).not.toContain(first.body.api_key);
  });
});

describe('a key that comes again with another request', () => {
  test.each([{ amount: '1001' }, { metadata: { a: 'b' } }, { surprise: 1 }, { amount: 10.5 }])(
    'is a 422 that names the first payment: %j',
    async (difference) => {
      const shop = await system.shop();
      const first = await shop.post('/payments', ORDER, 'k').expect(201);
      const { body } = await shop.post('/payments', { ...ORDER, ...difference }, 'k').expect(422);
      expect(body).toMatchObject({
        code: 'idempotency_key_reused',
        resource_id: first.body.id,
        retryable: false,
      });
    },
  );

  test("is a 422 on another payment's refund route", async () => {
    const shop = await system.shop();
    const [one, two] = await times(2, () => shop.paid());
    const first = await shop.post(`/payments/${one.id}/refunds`, { amount: 1 }, 'k').expect(201);
    const { body } = await shop.post(`/payments/${two.id}/refunds`, { amount: 1 }, 'k').expect(422);
    expect(body.resource_id).toBe(first.body.id);
  });
});

describe('a refusal', () => {
  test('leaves the key free', async () => {
    const shop = await system.shop();
    await shop.pay({ reference: 'taken' });
    await shop.post('/payments', { ...ORDER, currency: 'ZZZ' }, 'k').expect(400);
    await shop.post('/payments', { ...ORDER, reference: 'taken' }, 'k').expect(409);
    await shop.post('/payments', ORDER, 'k').expect(201);
  });

  test('waits for a first request that is still committing', async () => {
    const shop = await system.shop();
    const end = await holdKey(shop, 'k');
    const answer = shop
      .post('/payments', { ...ORDER, currency: 'ZZZ' }, 'k')
      .then((response) => response);
    await someoneWaitsForALock();
    await end('COMMIT');
    expect((await answer).body).toMatchObject({
      code: 'idempotency_key_reused',
      resource_id: 'pay_first',
    });
  });
});

describe('a reference', () => {
  test('is held by one payment, however many keys race for it, and fails no neighbour', async () => {
    const shop = await system.shop();
    const answers = await times(40, (index) =>
      shop.post('/payments', { ...ORDER, reference: index % 2 ? 'contested' : `own-${index}` }),
    );
    const accepted = answers.filter(({ status }) => status === 201);
    expect(accepted).toHaveLength(21);
    const winner = accepted.find(({ body }) => body.reference === 'contested').body;
    for (const { body } of answers.filter(({ status }) => status !== 201)) {
      expect(body).toMatchObject({
        code: 'duplicate_reference',
        resource_id: winner.id,
        resource_status: expect.any(String),
      });
    }
    const keys = await system.database.query('SELECT FROM idempotency_keys WHERE owner_id = $1', [
      shop.id,
    ]);
    expect(keys).toHaveLength(21);
  });

  test('is freed by a failure', async () => {
    const shop = await system.shop();
    shop.provider.onSend = (apply) => apply({ status: 'declined' });
    await shop.reaches(await shop.pay({ reference: 'r' }), 'failed');
    await shop.post('/payments', { ...ORDER, reference: 'r' }).expect(201);
  });
});

describe('at the same time', () => {
  test('200 requests with one key, over two processes with pools of 2, make one payment', async () => {
    const shop = await system.shop();
    const servers = [system.server, await system.spawn()];
    const answers = await times(200, (index) =>
      shop.at(servers[index % 2]).post('/payments', ORDER, 'k'),
    );

    const distinct = new Set(
      answers.map(({ status, headers, text }) => `${status} ${headers.location} ${text}`),
    );
    expect([...distinct]).toEqual([expect.stringMatching(/^201 /)]);
    expect(answers.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
    expect(await paymentsOf(shop)).toHaveLength(1);
    await shop.reaches(answers[0].body, 'completed');
    expect(shop.provider.book).toHaveLength(1);
    await servers[1].stop('SIGTERM');
  });

  test('100 different requests share commits on a pool of 2', async () => {
    const shop = await system.shop();
    await Promise.all(
      (await times(100, () => shop.pay())).map((payment) => shop.reaches(payment, 'completed')),
    );
    const commits = 'SELECT DISTINCT xmin::text FROM idempotency_keys WHERE owner_id = $1';
    expect((await system.database.query(commits, [shop.id])).length).toBeLessThan(100);
    expect(shop.provider.book).toHaveLength(100);
  });

  test('a key held past the wait is a retryable 409, and holds up no other request', async () => {
    const shop = await system.shop();
    const end = await holdKey(shop, 'k');
    const [held, others] = await Promise.all([
      times(5, () => shop.post('/payments', ORDER, 'k')),
      times(20, () => shop.pay()),
    ]);
    expect(others).toHaveLength(20);
    for (const { status, body } of held) {
      expect([status, body.code, body.retryable]).toEqual([409, 'request_in_progress', true]);
    }
    await end('ROLLBACK');
    await shop.post('/payments', ORDER, 'k').expect(201);
  });
});

test('a server killed while accepting leaves no key in progress', async () => {
  const shop = await system.shop();
  const doomed = await system.spawn({ roles: 'api' });
  const send = (api, index) =>
    api.post('/payments', { ...ORDER, reference: `r${index}` }, `k${index}`);
  const sent = Array.from({ length: 80 }, (_, index) =>
    send(shop.at(doomed), index).catch(() => undefined),
  );
  await Promise.race(sent);
  await doomed.stop('SIGKILL');

  const retries = await times(80, (index) => send(shop, index).expect(201));
  for (const [index, first] of (await Promise.all(sent)).entries()) {
    if (first) expectReplay(retries[index], first);
  }
  expect(await paymentsOf(shop)).toHaveLength(80);
});

test('after the replay TTL the response is dropped, and the key still makes no second payment', async () => {
  const shop = await system.shop();
  const first = await shop.post('/payments', ORDER, 'k').expect(201);
  const completed = await shop.reaches(first.body, 'completed');
  const sweeper = await system.spawn({ env: { PAYONCE_REPLAY_TTL: '250ms' } });
  await eventually(async () => {
    const kept = await system.database.query(
      'SELECT response FROM idempotency_keys WHERE owner_id = $1',
      [shop.id],
    );
    expect(kept).toEqual([{ response: null }]);
  });
  await sweeper.stop('SIGTERM');

  const late = await shop
    .post('/payments', ORDER, 'k')
    .expect(201)
    .expect('Idempotent-Replayed', 'true');
  expect([late.body, late.headers.location]).toEqual([completed, first.headers.location]);
  await shop.post('/payments', { ...ORDER, amount: '1' }, 'k').expect(422);
  expect(await paymentsOf(shop)).toHaveLength(1);
});

test('every POST but a provider notice honours a key', async () => {
  const { paths } = await system.admin.read('/openapi.json');
  const unkeyed = Object.entries(paths)
    .filter(
      ([, { post }]) => post && !post.parameters.some(({ name }) => name === 'Idempotency-Key'),
    )
    .map(([path]) => path);
  expect(unkeyed).toEqual(['/notices/{token}']);
});
