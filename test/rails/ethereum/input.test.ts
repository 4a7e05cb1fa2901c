import { generatePrivateKey } from 'viem/accounts';
import { useSystem } from '../../support/system.js';
import { ETHER, newAddress } from './anvil.js';
import { connectionTo, newTreasury, payoutBody, TOKEN_SUPPLY } from './treasury.js';

const system = useSystem({ roles: 'api' });
let shop;
beforeAll(async () => (shop = await newTreasury(system, { token: 'standard' })));

const CHECKSUMMED = '0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed';
const to = (address) => payoutBody({ destination: { address } });

function expectFault({ status, body }, field, words) {
  expect([status, body.errors]).toEqual([400, [{ field, detail: expect.stringContaining(words) }]]);
}

async function connect(settings) {
  const { id } = await system.merchant();
  const connection = connectionTo(shop.proxy.url, { key: generatePrivateKey() }, settings);
  const body = { name: 'main', ...connection, limits: undefined };
  return system.admin.post(`/admin/merchants/${id}/connections`, body);
}

test('every spelling of an address is the same request, and is stored with its checksum', async () => {
  const first = await shop.post('/payments', to(CHECKSUMMED.toLowerCase()), 'one').expect(201);
  expect(first.body.destination).toEqual({ address: CHECKSUMMED });
  for (const address of [CHECKSUMMED, CHECKSUMMED.toUpperCase()]) {
    expect((await shop.post('/payments', to(address), 'one')).body.id).toBe(first.body.id);
    expect((await shop.pay(to(address))).destination).toEqual({ address: CHECKSUMMED });
  }
});

test.each([
  ['a mistyped address', () => CHECKSUMMED.replace('5aA', '5aa'), 'checksum'],
  ['a short address', () => CHECKSUMMED.slice(0, -1), '40 hex digits'],
  ['a name', () => 'shop.eth', '40 hex digits'],
  ['a number', () => 5, '40 hex digits'],
  ['no address', () => undefined, 'required'],
  ['the zero address', () => `0x${'0'.repeat(40)}`, 'zero'],
  ['the wallet itself', () => shop.wallet.address.toLowerCase(), 'own wallet'],
  ["a token's contract", () => shop.token, 'TOK contract'],
])('a payout to %s is refused', async (_name, address, words) => {
  expectFault(await shop.post('/payments', to(address())), 'destination.address', words);
});

const usdc = { address: CHECKSUMMED, decimals: 6 };
test.each([
  [{ private_key: 'f'.repeat(64) }, 'private_key', 'not a valid key'],
  [{ private_key: '0x1234' }, 'private_key', '64 hex digits'],
  [{ chain_id: 0 }, 'chain_id', 'whole number'],
  [{ max_fee: '0.01' }, 'max_fee', 'whole number'],
  [{ tokens: { USD: usdc } }, 'tokens', 'ISO 4217'],
  [{ tokens: { eth: usdc } }, 'tokens', 'not ETH'],
  [{ tokens: { USDC: CHECKSUMMED } }, 'tokens', '"decimals"'],
  [{ tokens: { USDC: usdc, USDT: usdc } }, 'tokens', 'repeat'],
  [{ tokens: { USDC: { address: CHECKSUMMED } } }, 'tokens.USDC.decimals', 'required'],
])('the settings %j are refused', async (settings, field, words) => {
  expectFault(await connect(settings), `settings.${field}`, words);
});

test('a key serves one connection, however it is spelled', async () => {
  const { body } = await connect({ private_key: shop.wallet.key.slice(2).toUpperCase() });
  expect(body.code).toBe('signer_in_use');
});

test("the chain, the key and a token's contract never change, but a token can be added", async () => {
  const TOK = { address: shop.token, decimals: 6 };
  for (const settings of [
    { chain_id: 1 },
    { private_key: generatePrivateKey() },
    { tokens: { TOK: { ...TOK, address: newAddress() } } },
    { tokens: {} },
  ]) {
    expectFault(await shop.change({ settings }), 'settings', 'cannot change');
  }
  await shop.change({ settings: { tokens: { TOK, USDC: usdc } } }).expect(200);
});

test("an operator sees the wallet's address and funds", async () => {
  const { chain } = await shop.inspect();
  expect(chain).toMatchObject({ address: shop.wallet.address, next_nonce: { pending: 0 } });
  expect(chain.funds.slice(0, 2)).toEqual([
    { currency: 'ETH', balance: String(10n * ETHER) },
    { currency: 'TOK', balance: String(TOKEN_SUPPLY) },
  ]);
});
