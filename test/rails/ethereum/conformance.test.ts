import { describeConformance } from '../conformance.js';
import { Anvil } from './anvil.js';
import { broadcasts, calls, connectionTo, payoutBody } from './treasury.js';

const READS = [
  'eth_chainId',
  'eth_getBlockByNumber',
  'eth_getTransactionCount',
  'eth_getBalance',
  'eth_estimateGas',
  'eth_getTransactionReceipt',
];

let chain;
beforeAll(async () => {
  chain = await new Anvil().start();
  chain.keepMining();
});
afterAll(() => chain.stop());

describeConformance('ethereum', {
  async newAccount() {
    const wallet = await chain.newWallet();
    return {
      url: chain.url,
      connection: (url) => connectionTo(url, wallet, { poll_ms: 200 }),
      payment: () => payoutBody(),
      effects: async ({ destination, amount }) =>
        Number(await chain.balanceOf(destination.address)) / Number(amount),
    };
  },
  calls: [
    { name: 'broadcast', of: 'payment', matches: broadcasts },
    ...READS.map((name) => ({ name, of: 'payment', matches: calls(name) })),
  ],
});
