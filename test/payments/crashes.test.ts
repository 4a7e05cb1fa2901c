import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../support/database.js';
import { eventually, signal, times } from '../support/eventually.js';
import { HANG_UP, SILENCE } from '../support/http-server.js';
import { System } from '../support/system.js';

const PAYOUTS = { limits: { USD: { daily_total: '1000000' } } };

/** Each test has its own API process and its own worker to do harm to. */
function withWorker(name, body) {
  test.concurrent(name, async () => {
    const system = new System();
    try {
      await system.start({ roles: 'api' });
      const spawnWorker = () => system.spawn({ roles: 'worker' });
      await body({ system, spawnWorker, worker: await spawnWorker() });
    } finally {
      await system.stop();
    }
  });
}

withWorker(
  'a worker killed before the send, after it, or before recording it leaves one effect each',
  async ({ system, worker, spawnWorker }) => {
    const shop = await system.shop({ ...PAYOUTS, settings: { timeout_ms: 5000 } });
    const { provider } = shop;
    const blocker = await connect(system.database.url);
    const behaviours = {
      'before the send': () => SILENCE,
      'after the send': (apply) => apply() && SILENCE,
      // The answer reaches the worker, whose commit then waits on this lock.
      'before recording': async (apply, id) => {
        await blocker.query('BEGIN');
        await blocker.query('SELECT FROM operations WHERE id = $1 FOR UPDATE', [id]);
        return apply();
      },
    };
    provider.onSend = (apply, { id, destination }) => behaviours[destination.die](apply, id);
    const payouts = await Promise.all(
      Object.keys(behaviours).map((die) => shop.pay({ kind: 'payout', destination: { die } })),
    );
    const waiting = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    await eventually(async () =>
      expect([provider.sends.length, await system.database.query(waiting)]).toEqual([
        3,
        [expect.anything()],
      ]),
    );
    await worker.stop('SIGKILL');
    await eventually(async () => expect(await system.database.query(waiting)).toEqual([]));
    await blocker.end();

    provider.onSend = (apply) => apply();
    await spawnWorker();
    for (const payout of payouts) await shop.reaches(payout, 'completed');
    expect(payouts.map((payout) => provider.effects(payout).length)).toEqual([1, 1, 1]);
    expect(payouts.map(({ id }) => provider.sends.filter((send) => send.id === id).length)).toEqual(
      [2, 1, 1],
    );
  },
);

withWorker(
  'a slow look-up\'s "not found" is ignored once a newer attempt has begun',
  async ({ system, worker, spawnWorker }) => {
    const shop = await system.shop({ settings: { timeout_ms: 60_000 } });
    const { provider } = shop;
    const proof = () => [404, { found: false, as_of: '2200-01-01T00:00:00Z' }];
    provider.onSend = () => HANG_UP;
    const frozen = signal();
    provider.onLookUp = () => {
      worker.child.kill('SIGSTOP');
      frozen.fire();
      return proof();
    };
    const payment = await shop.pay();
    await frozen.fired;

    const [resent, release] = [signal(), signal()];
    provider.onLookUp = (answer) => (provider.book.length === 0 ? proof() : answer());
    provider.onSend = (apply) => {
      const reply = apply();
      resent.fire();
      return release.fired.then(() => reply);
    };
    await spawnWorker();
    await resent.fired;
    // Draining makes it finish with the answer that it holds.
    worker.child.kill('SIGCONT');
    expect(await worker.stop('SIGTERM')).toBe(0);

    release.fire();
    await shop.reaches(payment, 'completed');
    expect([provider.sends.length, provider.book.length]).toEqual([2, 1]);
    expect(
      (await system.admin.timeline(payment)).filter(
        ({ kind, evidence }) => kind === 'observation' && evidence.result === 'absent',
      ),
    ).toHaveLength(1);
  },
);

withWorker(
  'an answer that reaches a worker after its takeover is kept, and overwrites nothing',
  async ({ system, worker, spawnWorker }) => {
    const shop = await system.shop({ settings: { timeout_ms: 100_000 } });
    const frozen = signal();
    shop.provider.onLookUp = () => [501, {}];
    shop.provider.onSend = (apply) => (worker.child.kill('SIGSTOP'), frozen.fire(), apply());
    const payment = await shop.pay();
    await frozen.fired;
    await spawnWorker();
    await system.admin.caseOpens({ payment_id: payment.id, kind: 'outcome_unknown' });

    worker.child.kill('SIGCONT');
    await eventually(async () =>
      expect(await system.admin.timeline(payment)).toContainEqual(
        expect.objectContaining({ summary: expect.stringMatching(/completed.*came late/) }),
      ),
    );
    expect((await system.admin.act(payment, 'resolve', { outcome: 'failed' })).body.detail).toMatch(
      /shows it completed/,
    );

    shop.provider.onLookUp = () => [404, { found: false, as_of: '2200-01-01T00:00:00Z' }];
    const seen = shop.provider.lookUps.length;
    await eventually(async () => {
      await system.admin.act(payment, 'recheck');
      expect(shop.provider.lookUps.length).toBeGreaterThan(seen + 2);
    });
    expect([(await shop.current(payment)).status, shop.provider.sends.length]).toEqual([
      'unknown',
      1,
    ]);
  },
);

withWorker(
  "two workers and an operator's rechecks make one transfer of each payout",
  async ({ system, spawnWorker }) => {
    await spawnWorker();
    const shop = await system.shop(PAYOUTS);
    shop.provider.onSend = async (apply, request) => {
      await times(2, () => system.admin.act(request, 'recheck'));
      return apply() && HANG_UP;
    };
    await times(15, async () => {
      const payout = await shop.pay({ kind: 'payout' });
      await system.admin.act(payout, 'recheck').expect(200);
      await shop.reaches(payout, 'completed');
    });
    expect(shop.provider.sends).toHaveLength(15);
  },
);

withWorker(
  'a call that outlasts the lease is not taken over from a live worker',
  async ({ system, spawnWorker }) => {
    await spawnWorker();
    const shop = await system.shop();
    shop.provider.onSend = (apply) => sleep(7500).then(() => apply());
    await shop.paid();
    expect(shop.provider.lookUps).toEqual([]);
  },
);

withWorker(
  'SIGTERM finishes the calls in hand and answers those who wait',
  async ({ system, worker }) => {
    const shop = await system.shop();
    const [arrived, release] = [signal(), signal()];
    shop.provider.onSend = (apply) => (arrived.fire(), release.fired.then(() => apply()));
    const waiting = shop
      .post('/payments', { amount: 1, currency: 'USD' })
      .set('Prefer', 'wait=30')
      .then((answer) => answer);
    await arrived.fired;

    expect(await system.server.stop('SIGTERM')).toBe(0);
    expect((await waiting).status).toBe(201);
    const exited = worker.stop('SIGTERM');
    await worker.printed(/"stopping"/);
    release.fire();
    expect(await exited).toBe(0);
    expect(await system.database.query('SELECT status FROM operations')).toEqual([
      { status: 'completed' },
    ]);
  },
);
