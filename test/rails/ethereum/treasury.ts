import { FaultProxy } from '../../support/fault-proxy.js';
import { Anvil, CHAIN_ID, ETHER, newAddress } from './anvil.js';

export const TOKEN_SUPPLY = 10n ** 30n;

export const calls = (method) => (request) => JSON.parse(request.text).method === method;
export const broadcasts = calls('eth_sendRawTransaction');
export const rpcAnswer = (fields) => () => [200, { jsonrpc: '2.0', id: 1, ...fields }];

export function connectionTo(url, wallet, settings = {}) {
  const currencies = ['ETH', ...Object.keys(settings.tokens ?? {})];
  return {
    rail: 'ethereum',
    settings: {
      rpc_url: url,
      chain_id: CHAIN_ID,
      private_key: wallet.key,
      poll_ms: 100,
      ...settings,
    },
    limits: Object.fromEntries(
      currencies.map((code) => [code, { daily_total: String(10n * TOKEN_SUPPLY) }]),
    ),
  };
}

export function payoutBody(fields = {}) {
  const destination = { address: newAddress() };
  return { kind: 'payout', amount: '1000', currency: 'ETH', destination, ...fields };
}

/**
 * A merchant with a wallet on a chain of its own, behind a proxy. With `token`, the wallet also
 * holds a token `TOK` of that behaviour.
 */
export async function newTreasury(system, options = {}) {
  const { wei = 10n * ETHER, token: behaviour, settings = {}, ...chainOptions } = options;
  const chain = await new Anvil().start(chainOptions);
  const proxy = await new FaultProxy().start(chain.url);
  system.onStop(() => Promise.all([chain.stop(), proxy.stop()]));
  const wallet = await chain.newWallet(wei);
  const token = behaviour && (await chain.newToken(behaviour, wallet.address, TOKEN_SUPPLY));
  await chain.finalize();

  const tokens = token && { TOK: { address: token, decimals: 6 } };
  const merchant = await system.merchant(connectionTo(proxy.url, wallet, { tokens, ...settings }));
  const path = `/admin/connections/${merchant.connection.id}`;
  const ledger = async (currency) => {
    const { data } = await merchant.read('/balances');
    return BigInt(data.find((line) => line.currency === currency)?.balance ?? 0);
  };
  return Object.assign(merchant, {
    chain,
    proxy,
    wallet,
    token,
    payOut: (fields) => merchant.pay(payoutBody(fields)),
    cancel: ({ id }) => merchant.post(`/payments/${id}/cancel`).expect(200),
    inspect: () => system.admin.read(path),
    change: (body) => system.admin.patch(path, body),
    cases: () => system.admin.openCases({ merchant_id: merchant.id }),
    caseOpens: (kind) => system.admin.caseOpens({ merchant_id: merchant.id, kind }),

    /** Makes blocks until a payout has ended, which must be with this status. */
    async ends(payout, status) {
      await chain.mineUntil(async () =>
        expect(await merchant.current(payout)).toMatchObject({ ended_at: expect.any(String) }),
      );
      return merchant.reaches(payout, status);
    },

    /** Waits for several more looks at the chain, so that whatever they would change has changed. */
    looksAgain: () => proxy.trap(calls('eth_chainId'), (forward) => forward(), 4),

    /** What the chain shows that a payout's recipient has. */
    received: ({ destination, currency }) =>
      chain.balanceOf(destination.address, currency === 'ETH' ? undefined : token),

    /** Tells the ledger of the money that the wallet began with. */
    async bookFunding() {
      const funds = { ETH: wei, ...(token && { TOK: TOKEN_SUPPLY }) };
      for (const [currency, amount] of Object.entries(funds)) {
        await system.admin.create('/admin/adjustments', {
          connection_id: merchant.connection.id,
          currency,
          amount: String(amount),
          direction: 'in',
          reason: 'Funded the wallet.',
        });
      }
    },

    /** The ledger must account for every wei that has left the wallet. */
    async expectBooksToMatch() {
      expect(await ledger('ETH')).toBe((await chain.balanceOf(wallet.address)) - wei);
    },
  });
}
