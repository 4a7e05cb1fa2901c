import { eventually, signal, times } from '../../support/eventually.js';
import { loseAnswer, loseRequest } from '../../support/fault-proxy.js';
import { reconcile } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { broadcasts, newTreasury, payoutBody } from './treasury.js';

const PAYOUTS = 200;

const system = useSystem();

function everyNth(n, matches) {
  let seen = 0;
  return (request) => matches(request) && ++seen % n === 0;
}

test('200 payouts over two workers each arrive once, whatever is lost, killed or reorganised', async () => {
  const doomed = await system.spawn({ roles: 'relay,worker' });
  const shop = await newTreasury(system, { token: 'standard', settings: { poll_ms: 1000 } });
  const { chain, proxy } = shop;
  await shop.bookFunding();

  // After the first 40, broadcasts are held until a worker has been killed. Each worker makes
  // at most 32 calls at once, so by the 40th such call both have some in flight.
  const killed = signal();
  proxy.trap(broadcasts, (forward) => forward(), 40);
  const heldUp = proxy.trap(
    broadcasts,
    (forward) => killed.fired.then(() => loseAnswer(forward)),
    40,
  );
  proxy.trap(everyNth(7, broadcasts), loseAnswer, 15);
  proxy.trap(everyNth(11, broadcasts), loseRequest, 10);

  // On a busy machine some get a 503.
  const accepted = times(PAYOUTS, (index) => {
    const body = payoutBody({ amount: String(1000 + index), currency: index % 2 ? 'ETH' : 'TOK' });
    return eventually(
      async () => (await shop.post('/payments', body, `payout-${index}`).expect(201)).body,
    );
  });
  await heldUp;
  await doomed.stop('SIGKILL');
  killed.fire();
  const payouts = await accepted;

  const pool = await chain.pooled(PAYOUTS);
  for (const { hash } of pool.filter((_, index) => index % 10 === 3)) {
    await chain.call('anvil_dropTransaction', hash);
  }
  const count = async (status) => (await shop.inspect()).counts[status];
  await chain.pooled(PAYOUTS);
  await chain.mine();
  await eventually(async () => expect(await count('confirmed')).toBeGreaterThan(0));
  await chain.reorganise(1);
  await chain.mineUntil(async () => expect(await count('completed')).toBe(PAYOUTS));

  for (const payout of payouts) expect(await shop.received(payout)).toBe(BigInt(payout.amount));
  expect(await chain.nonceOf(shop.wallet, 'pending')).toBe(PAYOUTS);
  expect(await reconcile(system, shop.connection)).toEqual([]);
  expect(await shop.cases()).toEqual([]);
  expect(await system.run('verify')).toMatchObject({ code: 0 });
}, 240_000);
