import { Queue } from 'bullmq';
import { eventually, signal, times } from '../support/eventually.js';
import { SILENCE } from '../support/http-server.js';
import { addReceiver, WEBHOOK_ENV } from '../support/receiver.js';
import { describeWithRedis, RedisServer } from '../support/redis.js';
import { System } from '../support/system.js';

describeWithRedis('with PAYONCE_QUEUE_URL', () => {
  const [system, redis] = [new System(), new RedisServer()];
  const waitingMessages = () => redis.call('LLEN', 'bull:payonce-work:wait');
  let workers;
  beforeAll(async () => {
    const env = { ...WEBHOOK_ENV, PAYONCE_QUEUE_URL: (await redis.start()).url };
    await system.start({ roles: 'api', env });
    system.onStop(() => redis.stop());
    await system.spawn({ roles: 'relay' });
  });
  afterAll(() => system.stop());

  const completeOnce = async (shop, payments) => {
    for (const payment of payments)
      expect(shop.provider.effects(await shop.reaches(payment, 'completed'))).toHaveLength(1);
  };

  test('messages that are lost are sent again from the outbox', async () => {
    const shop = await system.shop();
    const payments = await times(20, () => shop.pay());
    await eventually(async () => expect(await waitingMessages()).toBeGreaterThan(0));
    await redis.call('FLUSHALL');
    workers = await times(2, () => system.spawn({ roles: 'worker' }));
    await completeOnce(shop, payments);
  });

  test('a message that comes again, during its job or after it, does nothing', async () => {
    const shop = await system.shop();
    const [arrived, release] = [signal(), signal()];
    shop.provider.onSend = (apply) => (arrived.fire(), release.fired.then(() => apply()));
    const payment = await shop.pay();
    const queue = new Queue('payonce-work', { connection: { url: redis.url } });
    const repeat = async () => {
      await times(5, () => queue.add('rows', [{ id: payment.id, merchantId: shop.id }]));
      await eventually(async () =>
        expect(await queue.getJobCountByTypes('wait', 'active')).toBe(0),
      );
    };
    await arrived.fired;
    await repeat();
    release.fire();
    await completeOnce(shop, [payment]);
    await repeat().finally(() => queue.close());
    expect([shop.provider.sends.length, shop.provider.lookUps.length]).toEqual([1, 0]);
  });

  test("one merchant's backlog is held to its cap over all workers, and starves no other", async () => {
    const [slow, quick] = await Promise.all([
      system.shop({ settings: { concurrency: 4 } }),
      system.shop(),
    ]);
    slow.provider.onSend = () => SILENCE;
    await times(50, () => slow.pay());
    await eventually(() => expect(slow.provider.sends).toHaveLength(4));
    await quick.paid();
    expect(slow.provider.sends).toHaveLength(4);
    await system.admin.pause(slow.connection);
    await slow.provider.stop();
  });

  test('an endpoint that has been sound gets more deliveries at once than a new one', async () => {
    const shop = await system.shop();
    const receiver = await addReceiver(system, shop);
    await times(20, () => shop.pay());
    await receiver.hasHad(20);

    const release = signal();
    receiver.onRequest = () => release.fired.then(() => [200]);
    await times(24, () => shop.pay());
    await eventually(() => expect(new Set(receiver.events.map(({ id }) => id)).size).toBe(44));
    const { data } = await shop.read(`/events/${receiver.events[20].id}/attempts`);
    release.fire();
    expect(data).toEqual([]);
  });

  test('work goes on while the queue is frozen or gone, and through it again once it is back', async () => {
    const shop = await system.shop();
    redis.child.kill('SIGSTOP');
    await completeOnce(shop, await times(10, () => shop.pay()));
    await redis.stop();
    await completeOnce(shop, await times(10, () => shop.pay()));

    await redis.start();
    await eventually(async () => {
      await completeOnce(shop, [await shop.pay()]);
      expect(await redis.call('GET', 'bull:payonce-work:id')).not.toBeNull();
    });
  });

  test('a worker stops cleanly, with the queue there or not', async () => {
    expect(await workers[0].stop('SIGTERM')).toBe(0);
    await redis.stop();
    expect(await workers[1].stop('SIGTERM')).toBe(0);
  });
});
