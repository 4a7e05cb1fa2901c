import { describeConformance } from '../conformance.js';
import { newNetwork, payout } from './wallet.js';

const calling =
  (name, fits = () => true) =>
  (request) => {
    const { method, params } = JSON.parse(request.text);
    return method === name && fits(params[0]);
  };

const signers = new Set();
const isOpen = ({ ledger_index }) => ledger_index === 'current';

describeConformance('xrpl', {
  async newAccount() {
    const { ledger, server, signer, connection } = await newNetwork();
    signers.add(signer.address);
    return {
      url: server.url,
      connection: (rpc_url) => connection({ rpc_url }),
      payment: () => payout(),
      effects: ({ destination, amount }) =>
        Number(ledger.balanceOf(destination.address)) / Number(amount),
      stop: () => server.stop(),
    };
  },
  calls: [
    { name: 'server state', matches: calling('server_info') },
    { name: 'validated signer', matches: calling('account_info', (params) => !isOpen(params)) },
    {
      name: 'open signer',
      matches: calling('account_info', (params) => isOpen(params) && signers.has(params.account)),
    },
    {
      name: 'destination',
      matches: calling('account_info', ({ account }) => !signers.has(account)),
    },
    { name: 'submit', matches: calling('submit') },
    { name: 'history', matches: calling('account_tx') },
  ].map((call) => ({ ...call, of: 'payment' })),
});
