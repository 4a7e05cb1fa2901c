import { isConfirm, isRead, tossShop } from '../rails/toss/shop.js';
import { signal } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

// Toss is used because it is called both before an attempt is stored and after.
test('a worker that lost its lease starts nothing and settles nothing', async () => {
  const release = signal();
  const heldAt = async (call) => {
    const shop = await tossShop(system);
    const caught = shop.proxy.trap(call, (forward) => release.fired.then(forward));
    await shop.checkout();
    await caught;
    return shop;
  };
  const preparing = await heldAt(isRead);
  await heldAt(isConfirm);
  await system.database.query(`UPDATE outbox SET lease = 'another', due_at = now() + '1 hour'`);
  release.fire();
  // Draining makes it finish with the answers that it holds.
  expect(await system.server.stop('SIGTERM')).toBe(0);

  expect(preparing.toss.confirms).toEqual([]);
  const sql = 'SELECT status, lease FROM operations LEFT JOIN outbox USING (id) ORDER BY id';
  expect(await system.database.query(sql)).toEqual([
    { status: 'accepted', lease: 'another' },
    { status: 'processing', lease: 'another' },
  ]);
});
