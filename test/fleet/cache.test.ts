import { eventually, times } from '../support/eventually.js';
import { describeWithRedis, RedisServer } from '../support/redis.js';
import { System } from '../support/system.js';

const ORDER = { amount: '1000', currency: 'USD' };

describeWithRedis('with REDIS_URL', () => {
  const [system, redis] = [new System(), new RedisServer()];
  let servers;
  beforeAll(async () => {
    await system.start({ env: { REDIS_URL: (await redis.start()).url } });
    system.onStop(() => redis.stop());
    servers = [system.server, await system.spawn()];
  });
  afterAll(() => system.stop());

  /** Pays until a response is in the cache, since one that Redis is slow to take is left out. */
  const cachedPayment = (shop) =>
    eventually(async () => {
      const key = `cached-${Math.random()}`;
      const first = await shop.post('/payments', ORDER, key).expect(201);
      return eventually(async () => {
        const [name] = await redis.call('KEYS', `idempotency:*${key}`);
        expect(await redis.call('GET', name)).toContain(first.body.id);
        return { first, key, name };
      }, 1000);
    });

  async function expectOnePayment(shop, key) {
    const answers = await times(60, (index) =>
      shop
        .at(servers[index % 2])
        .post('/payments', ORDER, key)
        .expect(201),
    );
    expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
    expect(shop.provider.effects(await shop.reaches(answers[0].body, 'completed'))).toHaveLength(1);
    return answers[0].body.id;
  }

  test('a first response is cached with a TTL, and another instance replays it from there', async () => {
    const shop = await system.shop();
    const { first, key, name } = await cachedPayment(shop);
    expect(await redis.call('PTTL', name)).toBeGreaterThan(0);

    await system.database.query(`UPDATE idempotency_keys SET response = '{}' WHERE key = $1`, [
      key,
    ]);
    await eventually(async () =>
      expect((await shop.at(servers[1]).post('/payments', ORDER, key)).text).toBe(first.text),
    );
    await shop
      .at(servers[1])
      .post('/payments', { ...ORDER, amount: 1 }, key)
      .expect(422);
  });

  test('a response that holds a secret is never cached', async () => {
    const { body } = await system.admin
      .post('/admin/merchants', { name: 'A' }, 'secret')
      .expect(201);
    await cachedPayment(await system.shop());
    for (const name of await redis.call('KEYS', 'idempotency:*')) {
      expect(String(await redis.call('GET', name))).not.toContain(body.api_key);
    }
  });

  test('after a restore, nothing cached before it is replayed', async () => {
    const shop = await system.shop();
    const { first, key } = await cachedPayment(shop);
    await system.database.query('DELETE FROM idempotency_keys WHERE key = $1', [key]);
    await system.run('restored');
    await eventually(async () =>
      expect((await shop.post('/payments', ORDER, key)).body.id).not.toBe(first.body.id),
    );
  });

  test('the rate limit counts what other instances have let in', async () => {
    const shop = await system.shop();
    await redis.call('SET', `rate:${shop.id}`, 9_999);
    await eventually(() => shop.get('/payments').expect(429));
    await eventually(() => shop.at(servers[1]).get('/payments').expect(429));
  });

  test('a key makes one payment whether Redis is well, flushed, frozen or gone', async () => {
    const shop = await system.shop();
    const id = await expectOnePayment(shop, 'k');
    await redis.call('FLUSHALL');
    expect(await expectOnePayment(shop, 'k')).toBe(id);

    redis.child.kill('SIGSTOP');
    expect(await expectOnePayment(shop, 'k')).toBe(id);
    await expectOnePayment(shop, 'frozen');
    await redis.stop();
    await expectOnePayment(shop, 'gone');
    await shop.at(await system.spawn()).paid();

    await redis.start();
    await cachedPayment(shop);
  });
});
