import { randomBytes } from 'node:crypto';
import { encodeAccountID, Wallet } from 'xrpl';
import { eventually } from '../../support/eventually.js';
import { Ledger } from './ledger.js';
import { reply, Server } from './server.js';

export const XRP = 1_000_000n;
/** What payonce pays on an idle network. */
export const FEE = 12n;

export const newAddress = () => encodeAccountID(randomBytes(20));

export function payout(address = newAddress(), amount = 2n * XRP, fields = {}) {
  const destination = typeof address === 'string' ? { address } : address;
  return { kind: 'payout', currency: 'XRP', amount: String(amount), destination, ...fields };
}

/** A network of its own, with a server and a funded signer. */
export async function newNetwork({ funds = 1000n * XRP, signer = Wallet.generate() } = {}) {
  const ledger = new Ledger();
  if (funds > 0n) ledger.credit(signer.address, funds);
  ledger.close();
  const server = await new Server(ledger).start();
  const connection = (settings = {}) => ({
    rail: 'xrpl',
    settings: { rpc_url: server.url, seed: signer.seed, poll_ms: 50, ...settings },
    limits: { XRP: { daily_total: String(10n ** 18n) } },
  });
  return { ledger, server, signer, connection };
}

/** A merchant that pays out on a network of its own. */
export async function newWallet(system, { settings = {}, ...options } = {}) {
  const { ledger, server, signer, connection } = await newNetwork(options);
  system.onStop(() => server.stop());
  const merchant = await system.merchant(connection(settings));
  const path = `/admin/connections/${merchant.connection.id}`;
  return Object.assign(merchant, {
    ledger,
    server,
    signer,
    payOut: (...terms) => merchant.pay(payout(...terms)),
    paidOut: (...terms) => merchant.paid(payout(...terms)),
    inspect: () => system.admin.read(path),
    change: (body) => system.admin.patch(path, body).expect(200),
    cases: () => system.admin.openCases({ merchant_id: merchant.id }),
    caseOpens: (kind) => system.admin.caseOpens({ merchant_id: merchant.id, kind }),
    balance: async () => BigInt((await merchant.read('/balances')).data[0].balance),

    /** Tells the books of what the wallet was funded with. */
    bookFunds: () =>
      system.admin.create('/admin/adjustments', {
        connection_id: merchant.connection.id,
        currency: 'XRP',
        amount: String(ledger.balanceOf(signer.address)),
        direction: 'in',
        reason: 'Funded the wallet.',
      }),

    /** Waits until the server has been sent this many transactions, and gives the last. */
    async submits(count) {
      await eventually(() => expect(server.submitted.length).toBeGreaterThanOrEqual(count));
      return server.submitted[count - 1];
    },

    /** Waits until payonce has looked at the ledger this many more times. */
    async looks(count) {
      const goal = server.count('server_info') + count;
      await eventually(() => expect(server.count('server_info')).toBeGreaterThanOrEqual(goal));
    },

    /** The server says that it took what matches, and loses it. */
    drop(matches = () => true) {
      server.on.submit = (answer) =>
        matches(server.submitted.at(-1)) ? reply({ engine_result: 'tesSUCCESS' }) : answer();
    },

    /** Someone else signs with the same key. */
    intrude(fields = { TransactionType: 'AccountSet' }) {
      const { sequence } = ledger.accounts.get(signer.address);
      const envelope = { Account: signer.address, Sequence: sequence, Fee: '10' };
      const { hash } = ledger.submit(signer.sign({ ...envelope, ...fields }).tx_blob);
      ledger.close();
      return hash;
    },

    /** Moves the connection to another server of the network, which has all of its history. */
    async useFullServer() {
      const full = await new Server(ledger).start();
      system.onStop(() => full.stop());
      await merchant.change({ settings: { rpc_url: full.url } });
    },
  });
}
