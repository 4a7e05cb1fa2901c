import { eventually, times } from '../../support/eventually.js';
import { useSystem } from '../../support/system.js';
import { ETHER, newAddress } from './anvil.js';
import { calls, newTreasury, rpcAnswer } from './treasury.js';

const system = useSystem();

describe('finality', () => {
  const ANOTHER_BLOCK = `0x${'ab'.repeat(32)}`;
  const withResult = (fields) => async (forward) => {
    const { result } = JSON.parse((await forward())[1]);
    return rpcAnswer({ result: { ...result, ...fields } })();
  };

  test.concurrent(
    'a payout is confirmed in a block, and completed only in a final one',
    async () => {
      const shop = await newTreasury(system, { wei: 10n ** 25n });
      const payout = await shop.payOut({ amount: String(10n ** 24n + 1n) });
      const [{ hash }] = await shop.chain.pooled();
      await shop.looksAgain();
      expect(await shop.current(payout)).toMatchObject({ status: 'processing', provider_id: hash });

      await shop.chain.mine(shop.chain.finality);
      await shop.reaches(payout, 'confirmed');
      await shop.looksAgain();
      expect(await shop.current(payout)).toMatchObject({ status: 'confirmed' });

      await shop.chain.mine();
      const completed = await shop.reaches(payout, 'completed');
      expect(completed).toMatchObject({
        provider_id: hash,
        livemode: false,
        details: { nonce: 0 },
      });
      expect(await shop.received(payout)).toBe(10n ** 24n + 1n);
      await shop.expectBooksToMatch();
    },
  );

  test.concurrent('a reorganisation unconfirms a payout, and the same bytes pay it', async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    const [{ hash }] = await shop.chain.pooled();
    await shop.chain.mine();
    await shop.reaches(payout, 'confirmed');

    await shop.chain.reorganise(1);
    expect(await shop.chain.pooled()).toMatchObject([{ hash }]);
    await shop.reaches(payout, 'processing');
    expect(await shop.ends(payout, 'completed')).toMatchObject({ provider_id: hash });
    expect(await shop.received(payout)).toBe(1000n);
    await shop.expectBooksToMatch();
  });

  test.concurrent('a receipt from a block that is not on the chain completes nothing', async () => {
    const shop = await newTreasury(system);
    const fromAnotherBranch = withResult({ blockHash: ANOTHER_BLOCK });
    shop.proxy.trap(calls('eth_getTransactionReceipt'), fromAnotherBranch, Infinity);
    const payout = await shop.payOut();
    await shop.chain.pooled();
    await shop.chain.finalize();
    await shop.reaches(payout, 'unknown');

    shop.proxy.traps = [];
    await shop.reaches(payout, 'completed');
  });

  test.concurrent('a receipt that was kept is held against the final chain again', async () => {
    const shop = await newTreasury(system);
    const payout = await shop.payOut();
    await shop.chain.pooled();
    await shop.chain.mine(2);
    const { details } = await shop.reaches(payout, 'confirmed');
    await shop.looksAgain();

    const asksForItsBlock = (request) =>
      calls('eth_getBlockByNumber')(request) &&
      Number(JSON.parse(request.text).params[0]) === details.block_number;
    shop.proxy.trap(asksForItsBlock, withResult({ hash: ANOTHER_BLOCK }), Infinity);
    await shop.chain.finalize();
    await shop.reaches(payout, 'unknown');
  });

  test.concurrent(
    'a node that has lost its receipts does not fail a payout that was made',
    async () => {
      const shop = await newTreasury(system);
      shop.proxy.trap(calls('eth_getTransactionReceipt'), rpcAnswer({ result: null }), Infinity);
      const payout = await shop.payOut();
      await shop.chain.pooled();
      await shop.chain.finalize();
      await shop.caseOpens('outcome_unknown');
      await system.admin.act(payout, 'resolve', { outcome: 'failed' }).expect(409);

      shop.proxy.traps = [];
      await shop.reaches(payout, 'completed');
      expect(await shop.received(payout)).toBe(1000n);
      expect(await shop.cases()).toEqual([]);
    },
  );

  test.concurrent('payouts that await finality cost the node no call of their own', async () => {
    const shop = await newTreasury(system);
    const payouts = await times(10, () => shop.payOut());
    await shop.chain.pooled(10);
    await shop.chain.mine();
    for (const payout of payouts) await shop.reaches(payout, 'confirmed');
    await shop.looksAgain();

    shop.proxy.requests = [];
    await shop.looksAgain();
    const count = (method) => shop.proxy.requests.filter(calls(method)).length;
    expect(count('eth_getTransactionReceipt')).toBe(0);
    expect(shop.proxy.requests.length).toBeLessThanOrEqual(7 * (count('eth_chainId') + 1));
    for (const payout of payouts) await shop.ends(payout, 'completed');
  });
});

describe('tokens', () => {
  const inTokens = { currency: 'tok', amount: String(2n ** 53n + 1n) };

  test.concurrent.each(['standard', 'returns nothing'])(
    'a token (%s) is paid exactly, with its fee in ETH',
    async (token) => {
      const shop = await newTreasury(system, { token });
      const payout = await shop.ends(await shop.payOut(inTokens), 'completed');
      expect(await shop.received(payout)).toBe(2n ** 53n + 1n);
      await shop.expectBooksToMatch();
    },
  );

  test.concurrent.each([
    ['returns false', 0n, { outcome: 'failed' }],
    ['keeps a hundredth', 990n, { outcome: 'completed', settled_amount: '990' }],
  ])('a token that %s gives a case, not a completed payout', async (token, arrives, resolution) => {
    const shop = await newTreasury(system, { token });
    const payout = await shop.payOut({ currency: 'TOK' });
    await shop.chain.pooled();
    await shop.chain.finalize();
    expect((await shop.caseOpens('amount_mismatch')).summary).toContain(`shows ${arrives} TOK`);
    expect(await shop.current(payout)).toMatchObject({ status: 'unknown' });
    expect(await shop.received(payout)).toBe(arrives);

    await system.admin.act(payout, 'resolve', { outcome: 'completed' }).expect(409);
    await system.admin.act(payout, 'resolve', resolution).expect(200);
    await shop.expectBooksToMatch();
  });

  test.concurrent(
    'a revert fails a payout only once it is final, and its fee is booked',
    async () => {
      const shop = await newTreasury(system, { token: 'standard' });
      const payout = await shop.payOut(inTokens);
      await shop.chain.pooled();
      await shop.chain.freeze(shop.token);
      await shop.chain.mine();
      await shop.looksAgain();
      expect(await shop.current(payout)).toMatchObject({ status: 'processing' });

      expect(await shop.ends(payout, 'failed')).toMatchObject({ failure: { code: 'reverted' } });
      expect(await shop.chain.balanceOf(shop.wallet.address)).toBeLessThan(10n * ETHER);
      await shop.expectBooksToMatch();
    },
  );

  test.concurrent('a transfer that would revert fails without a nonce or a fee', async () => {
    const shop = await newTreasury(system, { token: 'standard' });
    await shop.chain.freeze(shop.token);
    const refused = await shop.reaches(await shop.payOut(inTokens), 'failed');
    expect(refused).toMatchObject({ failure: { code: 'reverted' }, fee: null });
    expect(await shop.ends(await shop.payOut(), 'completed')).toMatchObject({
      details: { nonce: 0 },
    });
  });

  test.concurrent('nothing is sent to a token address that holds no contract', async () => {
    const tokens = { TOK: { address: newAddress(), decimals: 6 } };
    const shop = await newTreasury(system, { settings: { tokens } });
    const payout = await shop.payOut(inTokens);
    expect((await shop.caseOpens('connection_fault')).summary).toContain('TOK is not a token');
    expect((await shop.inspect()).chain.blockers).toEqual([expect.stringContaining('TOK')]);
    expect((await shop.cancel(payout)).body).toMatchObject({ status: 'canceled' });
  });
});

describe('before a nonce is taken', () => {
  test.concurrent('a payout that the wallet cannot cover waits, and blocks no other', async () => {
    const shop = await newTreasury(system, { wei: ETHER });
    const large = await shop.payOut({ amount: String(ETHER) });
    expect((await shop.caseOpens('connection_fault')).summary).toContain('too little ETH');
    await shop.ends(await shop.payOut(), 'completed');
    expect(await shop.current(large)).toMatchObject({ status: 'accepted' });

    await shop.chain.fund(shop.wallet.address, 2n * ETHER);
    await shop.ends(large, 'completed');
    expect(await shop.cases()).toEqual([]);
  });

  test.concurrent('a node on another chain gets nothing, and a case says so', async () => {
    const shop = await newTreasury(system, { settings: { chain_id: 1 } });
    const payout = await shop.payOut();
    expect((await shop.caseOpens('connection_fault')).summary).toContain('is on chain 31337');
    expect(await shop.current(payout)).toMatchObject({ status: 'accepted', livemode: true });
    await shop.cancel(payout);
  });

  test.concurrent(
    'a payout outlasts a node that is down, and no record holds its URL',
    async () => {
      const shop = await newTreasury(system);
      const rpc_url = `${shop.proxy.url}/?key=hush-hush`;
      await shop.change({ settings: { rpc_url } }).expect(200);
      const error = { code: -32005, message: `Too many calls to ${rpc_url}` };
      shop.proxy.trap(() => true, rpcAnswer({ error }), Infinity);
      const payout = await shop.payOut();
      const fault = await shop.caseOpens('connection_fault');
      await eventually(async () =>
        expect((await system.admin.timeline(payout)).length).toBeGreaterThan(8),
      );
      const whileDown = await shop.inspect();
      expect(whileDown.chain).toEqual({
        address: shop.wallet.address,
        blockers: [expect.any(String)],
      });

      shop.proxy.traps = [];
      await shop.ends(payout, 'completed');
      const [{ text }] = shop.proxy.requests.filter(calls('eth_sendRawTransaction'));
      const records = [fault, whileDown, await system.admin.timeline(payout), system.server.stdout];
      for (const secret of ['hush-hush', shop.wallet.key.slice(2), JSON.parse(text).params[0]]) {
        expect(JSON.stringify(records)).not.toContain(secret);
      }
    },
  );
});
