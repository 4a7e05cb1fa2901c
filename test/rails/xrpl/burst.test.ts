import { eventually, signal, times } from '../../support/eventually.js';
import { HANG_UP, SILENCE } from '../../support/http-server.js';
import { reconcile } from '../../support/reconcile.js';
import { useSystem } from '../../support/system.js';
import { reply } from './server.js';
import { newAddress, newWallet, XRP } from './wallet.js';

const PAYOUTS = 200;
/** This only ends a run that hangs. */
const SLOW_MS = 150_000;

const system = useSystem();

test(
  '200 payouts over two workers each arrive once, whatever is lost, dropped or killed',
  async () => {
    const doomed = await system.spawn({ roles: 'relay,worker' });
    const wallet = await newWallet(system, { settings: { poll_ms: 400 } });
    const { ledger, server } = wallet;
    await wallet.bookFunds();

    const midway = signal();
    server.on.submit = (answer) => {
      const count = server.submitted.length;
      if (count === 150) ledger.forgetUnvalidated();
      if (count % 13 === 0) return reply({ engine_result: 'tesSUCCESS' });
      if (count % 17 === 0) return HANG_UP;
      const usual = answer();
      if (count === 80) midway.fire();
      if (count === 80) return SILENCE;
      return count % 7 === 0 ? HANG_UP : usual;
    };
    server.on.account_tx = (answer) => (server.count('account_tx') % 5 === 0 ? HANG_UP : answer());

    await wallet.change({ paused: true });
    const payments = [];
    while (payments.length < PAYOUTS) {
      const amountOf = (index) => XRP + BigInt(payments.length + index);
      payments.push(...(await times(20, (index) => wallet.payOut(newAddress(), amountOf(index)))));
    }
    await wallet.change({ paused: false });
    await midway.fired;
    await doomed.stop('SIGKILL');
    await eventually(() => expect(ledger.transactions).toHaveLength(PAYOUTS), SLOW_MS);
    for (const payment of payments) await wallet.reaches(payment, 'completed');

    expect(
      payments.map(({ destination }) => String(ledger.balanceOf(destination.address))),
    ).toEqual(payments.map(({ amount }) => amount));
    expect(await wallet.balance()).toBe(ledger.balanceOf(wallet.signer.address));
    server.on = {};
    expect(await reconcile(system, wallet.connection)).toEqual([]);
    expect(await wallet.cases()).toEqual([]);
    const { stdout, stderr } = await system.run('verify');
    expect(stdout + stderr).toMatch(/All \d+ checks hold/);
  },
  2 * SLOW_MS,
);
