import { eventually, times } from '../../support/eventually.js';
import { loseRequest } from '../../support/fault-proxy.js';
import { useSystem } from '../../support/system.js';
import { stopWork } from '../shortcuts.js';
import { ETHER, GWEI, newAddress } from './anvil.js';
import { broadcasts, newTreasury, rpcAnswer, TOKEN_SUPPLY } from './treasury.js';

const system = useSystem();
beforeAll(() => system.spawn({ roles: 'relay,worker' }));

/** A node that answers a broadcast with a hash, and keeps nothing. */
const swallow = rpcAnswer({ result: `0x${'00'.repeat(32)}` });

async function attemptsOf(payout) {
  const entries = await system.admin.timeline(payout);
  return entries.filter(({ kind }) => kind === 'attempt').map(({ evidence }) => evidence);
}

/** A payout whose first transaction is priced far under the base fee, and never reached the pool. */
async function underpricedPayout(shop) {
  shop.proxy.trap(broadcasts, swallow, Infinity);
  const payout = await shop.payOut();
  await eventually(() => expect(shop.proxy.requests.some(broadcasts)).toBe(true));
  await shop.chain.setBaseFee(100n * GWEI);
  return payout;
}

describe('a transaction that is not mined', () => {
  test.concurrent('is sent again when the node drops it', async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    const [{ hash }] = await shop.chain.pooled();
    await shop.chain.call('anvil_dropTransaction', hash);
    expect(await shop.chain.pooled()).toMatchObject([{ hash }]);
    await shop.ends(payout, 'completed');
    expect(await shop.received(payout)).toBe(1000n);
  });

  test.concurrent('is replaced at a higher fee, and either hash finds the payout', async () => {
    const shop = await newTreasury(system);
    const payout = await underpricedPayout(shop);
    await eventually(async () => {
      const { max_fee_per_gas } = (await attemptsOf(payout)).at(-1);
      expect(BigInt(max_fee_per_gas)).toBeGreaterThan(100n * GWEI);
    });
    shop.proxy.traps = [];
    await shop.ends(payout, 'completed');
    await shop.expectBooksToMatch();

    const attempts = await attemptsOf(payout);
    expect(new Set(attempts.map(({ sequence }) => sequence))).toEqual(new Set([0]));
    for (const q of new Set(attempts.map(({ transaction_hash }) => transaction_hash))) {
      const { data } = await system.admin.read('/admin/search', { q });
      expect(data).toMatchObject([{ payment_id: payout.id }]);
    }
  });

  test.concurrent('is offered at a higher fee when blocks pass it over', async () => {
    const shop = await newTreasury(system);
    await shop.chain.call('evm_setBlockGasLimit', '0x5208');
    const rival = await shop.chain.newWallet();
    await times(3, (nonce) => shop.chain.sendAs(rival, { nonce, to: newAddress() }));
    const payout = await shop.payOut();
    const first = (await shop.chain.pooled(4)).find(({ value }) => BigInt(value) === 1000n);
    await shop.chain.mine(3);
    await eventually(async () => {
      const [{ maxPriorityFeePerGas }] = await shop.chain.pool();
      expect(BigInt(maxPriorityFeePerGas)).toBeGreaterThan(BigInt(first.maxPriorityFeePerGas));
    });
    await shop.ends(payout, 'completed');
    expect(await shop.received(payout)).toBe(1000n);
  });

  test.concurrent('is stuck at max_fee, and goes on when that is raised', async () => {
    const maxFee = 21_000n * 20n * GWEI;
    const shop = await newTreasury(system, { settings: { max_fee: String(maxFee) } });
    const payout = await underpricedPayout(shop);
    expect((await shop.caseOpens('stuck')).summary).toContain('max_fee');
    for (const { gas_limit, max_fee_per_gas } of await attemptsOf(payout)) {
      expect(BigInt(gas_limit) * BigInt(max_fee_per_gas)).toBeLessThanOrEqual(maxFee);
    }

    shop.proxy.traps = [];
    await shop.change({ settings: { max_fee: String(ETHER) } }).expect(200);
    await shop.chain.pooled();
    await shop.ends(payout, 'completed');
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent('takes no nonce while the base fee is already over max_fee', async () => {
    const shop = await newTreasury(system);
    await shop.chain.setBaseFee(1000n * GWEI);
    const payout = await shop.payOut();
    expect(await shop.caseOpens('stuck')).toMatchObject({ payment_id: payout.id });
    expect(await attemptsOf(payout)).toEqual([]);
    expect((await shop.inspect()).chain.blockers).toEqual([expect.stringContaining('max_fee')]);

    await shop.chain.setBaseFee(GWEI);
    await shop.ends(payout, 'completed');
    expect(await shop.cases()).toEqual([]);
  });
});

describe('calling a payout off', () => {
  test.concurrent('fills its nonce, so that later payouts go on, and books the fee', async () => {
    const shop = await newTreasury(system);
    const recipient = newAddress();
    const isBlocked = (request) =>
      broadcasts(request) && request.text.includes(recipient.slice(2).toLowerCase());
    shop.proxy.trap(isBlocked, loseRequest, Infinity);
    const blocker = await shop.payOut({ destination: { address: recipient } });
    await shop.reaches(blocker, 'unknown');
    await system.admin.act(blocker, 'resolve', { outcome: 'failed' }).expect(409);
    const later = await times(3, () => shop.payOut());
    await shop.chain.pooled(3);

    await shop.cancel(blocker);
    expect(await shop.ends(blocker, 'canceled')).toMatchObject({ details: { nonce: 0 } });
    for (const payout of later) await shop.ends(payout, 'completed');
    expect(await shop.received(blocker)).toBe(0n);
    await shop.expectBooksToMatch();
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent('replaces a transaction that is in the pool', async () => {
    const shop = await newTreasury(system, { token: 'standard' });
    const payout = await shop.payOut({ currency: 'TOK' });
    await shop.chain.pooled();
    await shop.cancel(payout);
    await eventually(async () =>
      expect(await shop.chain.pool()).toMatchObject([{ to: shop.wallet.address.toLowerCase() }]),
    );
    await shop.ends(payout, 'canceled');
    expect(await shop.received(payout)).toBe(0n);
    await shop.expectBooksToMatch();
  });

  test.concurrent('completes it all the same if the first transaction wins', async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    const [{ hash }] = await shop.chain.pooled();
    const calledOff = shop.proxy.trap(broadcasts, swallow);
    shop.proxy.trap(broadcasts, swallow, Infinity);
    await Promise.all([calledOff, shop.cancel(payout)]);
    expect(await shop.ends(payout, 'completed')).toMatchObject({ provider_id: hash });
    expect(await shop.received(payout)).toBe(1000n);
    await shop.expectBooksToMatch();
  });
});

describe('funds in flight', () => {
  test.concurrent.each([
    ['ETH', 3n * ETHER],
    ['TOK', (TOKEN_SUPPLY * 3n) / 10n],
  ])('two workers never promise the same %s twice', async (currency, amount) => {
    const shop = await newTreasury(system, { token: 'standard' });
    const payouts = await times(8, () => shop.payOut({ currency, amount: String(amount) }));
    await shop.chain.pooled(3);
    await shop.looksAgain();
    const statuses = await times(8, async (index) => (await shop.current(payouts[index])).status);
    expect(statuses.filter((status) => status === 'accepted')).toHaveLength(5);
    await stopWork(system, shop);
  });
});

describe('a signer that something else uses', () => {
  test.concurrent('may have a past before its first payout', async () => {
    const shop = await newTreasury(system);
    await shop.chain.sendAs(shop.wallet, { nonce: 0, to: newAddress() });
    const payout = await shop.ends(await shop.payOut(), 'completed');
    expect(payout.details.nonce).toBe(1);
  });

  test.concurrent('pauses its connection until an operator accepts the new nonce', async () => {
    const shop = await newTreasury(system);
    await shop.ends(await shop.payOut(), 'completed');
    await shop.chain.sendAs(shop.wallet, { nonce: 1, to: newAddress() });
    const payout = await shop.payOut();
    expect((await shop.caseOpens('connection_fault')).summary).toContain('resume_nonce to 2');
    expect(await shop.inspect()).toMatchObject({ paused: true });

    await shop.change({ paused: false }).expect(200);
    await eventually(async () => expect(await shop.inspect()).toMatchObject({ paused: true }));
    expect(await attemptsOf(payout)).toEqual([]);

    // A setting that is too high must not leave a gap.
    await shop.change({ paused: false, settings: { resume_nonce: 9 } }).expect(200);
    expect(await shop.ends(payout, 'completed')).toMatchObject({ details: { nonce: 2 } });
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent("fails a payout only when its nonce's other use is final", async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    await shop.chain.pooled();
    const other = await shop.chain.sendAs(shop.wallet, { nonce: 0, to: newAddress() });
    await shop.chain.mine();
    await shop.looksAgain();
    expect(await shop.current(payout)).toMatchObject({ status: 'processing' });

    await shop.chain.mine(20);
    expect(await shop.reaches(payout, 'failed')).toMatchObject({ fee: null });
    expect(JSON.stringify(await system.admin.timeline(payout))).toContain(other);
    expect(await shop.inspect()).toMatchObject({ paused: true });
  });

  test.concurrent('completes a payout that someone sped up by hand, and pauses', async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    await shop.chain.pooled();
    const to = payout.destination.address;
    const other = await shop.chain.sendAs(shop.wallet, { nonce: 0, to, value: 1000n });
    expect(await shop.ends(payout, 'completed')).toMatchObject({ provider_id: other });
    expect(await shop.inspect()).toMatchObject({ paused: true });
    await shop.expectBooksToMatch();
  });
});
