import { eventually } from '../support/eventually.js';
import { useSystem } from '../support/system.js';

const system = useSystem();

test('a balance is the same before and after its checkpoint', async () => {
  const shop = await system.shop();
  await shop.paid();
  const sql = 'SELECT FROM balance_checkpoints WHERE merchant_id = $1';
  await eventually(async () => expect(await system.database.query(sql, [shop.id])).toHaveLength(1));
  await shop.paid();
  expect((await shop.read('/balances')).data).toMatchObject([
    { connection: 'main', currency: 'USD', balance: '2000', pending_in: '0', pending_out: '0' },
  ]);
});
