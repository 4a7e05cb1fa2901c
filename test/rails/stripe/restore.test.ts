import { createDatabase } from '../../support/database.js';
import { System, useSystem } from '../../support/system.js';
import { THREE_D_SECURE, VISA } from './account.js';
import { stripeShop } from './shop.js';

const DAY_S = 24 * 3600;

const original = useSystem();
const restored = new System();
const staged = {};
afterAll(() => restored.stop());

/** Each is accepted before the backup. Those with an `end` reach it before the database is lost. */
const SCENARIOS = {
  paid: { end: 'completed' },
  paidAfter500: { end: 'completed', crash: 'create' },
  paidLongAgo: { end: 'completed', old: true },
  declined: { end: 'failed', card: 'pm_card_chargeDeclined' },
  rejected: { end: 'failed', card: 'pm_nobody_knows' },
  unsent: {},
  unsentLongAgo: { old: true },
  canceled: { card: THREE_D_SECURE, cancel: true },
  refundedLongAgo: { refund: true, end: 'completed', old: true },
  refundUnsent: { refund: true },
  refundUnsentLongAgo: { refund: true, old: true },
};

function forEach(work) {
  return Promise.all(
    Object.entries(SCENARIOS).map(([name, scenario]) => work(staged[name], scenario, name)),
  );
}

beforeAll(async () => {
  await forEach(async (_, { card = VISA, refund }, name) => {
    const shop = await stripeShop(original);
    const charge = refund && (await shop.charged());
    await original.admin.pause(shop.connection);
    staged[name] = {
      shop,
      operation: await (refund ? shop.refund(charge, '300') : shop.charge(card)),
    };
  });
  await original.server.stop('SIGTERM');
  const backup = await createDatabase(original.database.name);
  restored.onStop(() => backup.drop());

  await original.spawn();
  await forEach(async ({ shop, operation }, { end, crash, old }) => {
    if (crash) shop.stripe.crash(crash, { applied: true });
    if (end) {
      await original.admin.pause(shop.connection, false);
      await shop.reaches(operation, end);
    }
    if (!old) return;
    shop.stripe.saved.clear();
    for (const intent of shop.stripe.intents) intent.created -= DAY_S;
    const sql = `UPDATE operations SET created_at = created_at - interval '1 day' WHERE id = $1`;
    await backup.query(sql, [operation.id]);
  });
  await original.server.stop();

  await restored.start({ database: backup, env: { ...original.env, DATABASE_URL: backup.url } });
  await forEach(async (stage, { cancel }) => {
    const shop = (stage.shop = stage.shop.at(restored));
    if (cancel) await shop.post(`/payments/${stage.operation.id}/cancel`).expect(200);
    await restored.admin.pause(shop.connection, false);
  });
});

describe('after a restore of the database', () => {
  test.each([
    ['a charge is found through its key', 'paid'],
    ['a charge is found beyond a key that met a 500', 'paidAfter500'],
    ['a charge whose key has lapsed is found in the list', 'paidLongAgo'],
    ['a charge that was never sent is sent', 'unsent'],
    ['an old charge that was never sent is sent', 'unsentLongAgo'],
    ['a refund whose key has lapsed is found in the list', 'refundedLongAgo'],
    ['a refund that was never sent is sent', 'refundUnsent'],
  ])('%s, and moves money once', async (_, name) => {
    const { shop, operation } = staged[name];
    await shop.reaches(operation, 'completed');
    expect(shop.stripe.effects(operation)).toBe(1);
  });

  test.each([
    ['declined', 'failed', 1],
    ['rejected', 'failed', 0],
    ['canceled', 'canceled', 0],
  ])('a charge that is %s ends %s, with no further confirm', async (name, status, confirms) => {
    const { shop, operation } = staged[name];
    await shop.reaches(operation, status);
    expect(shop.stripe.callsTo('confirm')).toHaveLength(confirms);
  });

  test('a refund that is not listed, and whose key may have lapsed, is left to an operator', async () => {
    const { shop } = staged.refundUnsentLongAgo;
    await restored.admin.caseOpens({ merchant_id: shop.id, kind: 'outcome_unknown' });
    expect(shop.stripe.callsTo('refund')).toEqual([]);
  });
});
