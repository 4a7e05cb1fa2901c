import { encodeFunctionData, parseAbi } from 'viem/utils';
import { eventually } from '../../support/eventually.js';
import { reconcile } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { newAddress } from './anvil.js';
import { calls, newTreasury } from './treasury.js';

const system = useSystem();

const blocksRead = ({ proxy }) =>
  proxy.requests.filter(calls('eth_getBlockByNumber')).filter(({ text }) => text.includes('true'));

/** Sends 7 units of the token with the wallet's key, behind payonce's back. */
async function takeTokens({ chain, wallet, token }) {
  const abi = parseAbi(['function transfer(address, uint256)']);
  const data = encodeFunctionData({ abi, args: [newAddress(), 7n] });
  const nonce = await chain.nonceOf(wallet);
  const hash = await chain.sendAs(wallet, { nonce, to: token, data, gas: 100_000n });
  await chain.finalize();
  return hash;
}

test.concurrent('completed, reverted, canceled and confirmed payouts reconcile clean', async () => {
  const shop = await newTreasury(system, { token: 'standard' });
  await shop.bookFunding();
  await shop.ends(await shop.payOut({ currency: 'TOK' }), 'completed');
  await shop.chain.mine(50);

  const reverted = await shop.payOut({ currency: 'TOK' });
  await shop.chain.pooled();
  const canceled = await shop.payOut();
  await shop.chain.pooled(2);
  await shop.cancel(canceled);
  await eventually(async () =>
    expect((await shop.chain.pool()).map(({ value }) => value)).toEqual(['0x0', '0x0']),
  );
  await shop.chain.freeze(shop.token);
  await shop.ends(reverted, 'failed');
  await shop.ends(canceled, 'canceled');

  const confirmed = await shop.payOut();
  await shop.chain.pooled();
  await shop.chain.mine();
  await shop.reaches(confirmed, 'confirmed');
  expect(await reconcile(system, shop.connection)).toEqual([]);
  expect(blocksRead(shop).length).toBeLessThan(10);
});

test.concurrent.each([
  ['keeps all its state', undefined],
  ['has pruned its old state', 8],
])('a transfer made elsewhere is reported, on a node that %s', async (_name, states) => {
  const shop = await newTreasury(system, { token: 'standard', states });
  await shop.bookFunding();
  const hash = await takeTokens(shop);
  await shop.chain.mine(45);

  const found = await reconcile(system, shop.connection);
  expect(found.filter(({ kind }) => kind === 'missing_here')).toMatchObject([
    { provider_id: hash, theirs: { amount: '7', currency: 'TOK' } },
  ]);
  expect(found.filter(({ kind }) => kind === 'balance_mismatch')).toHaveLength(2);
});
