import {
  failAfterApplying,
  FaultProxy,
  garbleAnswer,
  loseAnswer,
  loseRequest,
} from '../support/fault-proxy.js';
import { SILENCE } from '../support/http-server.js';
import { useSystem } from '../support/system.js';

const FAULTS = {
  'its request is lost': loseRequest,
  'its answer is lost': loseAnswer,
  'it fails after being applied': failAfterApplying,
  'its answer is garbled': garbleAnswer,
};

/**
 * What every rail must survive: each of its calls spoiled in each way, with the money moving once.
 *
 * `newAccount()` gives a fresh account at the provider, as
 * - `url`: the provider's address, in front of which the suite puts its proxy;
 * - `connection(url)`: the body that makes a connection which reaches it at `url`;
 * - `payment()`: the body of a payment that would complete;
 * - `effects(operation)`: how many times the provider's own book shows the money moving for it;
 * - `stop()`, if there is something to stop.
 *
 * Each of `calls` is `{name, of: 'payment' | 'refund', matches(request)}`. A call that is made only
 * after an unclear answer, such as a look-up, names the call whose answer must be lost in `after`.
 */
export function describeConformance(rail, { newAccount, calls }) {
  describe(`the ${rail} rail moves the money exactly once`, () => {
    const system = useSystem();

    /** Readies an account, a merchant and, for a refund, its charge. */
    async function stage(call) {
      const account = await newAccount();
      const proxy = await new FaultProxy().start(account.url);
      system.onStop(() => Promise.all([proxy.stop(), account.stop?.()]));
      const merchant = await system.merchant(account.connection(proxy.url));
      const body = await account.payment();
      const charge = call.of === 'refund' ? await merchant.paid(body) : undefined;

      return async (spoil) => {
        const earlier = calls.find(({ name }) => name === call.after);
        // Twice, because an SDK may repeat a call by itself when its connection closes.
        if (earlier) proxy.trap(earlier.matches, loseAnswer, 2);
        const caught = proxy.trap(call.matches, spoil);
        const half = String(BigInt(body.amount) / 2n);
        const operation = await (charge ? merchant.refund(charge, half) : merchant.pay(body));
        await caught;
        return async () => {
          await merchant.reaches(operation, 'completed');
          expect([call.name, await account.effects(operation)]).toEqual([call.name, 1]);
          expect(await system.admin.openCases({ merchant_id: merchant.id })).toEqual([]);
        };
      };
    }

    /** Spoils every call in each of the ways, on an account of its own. */
    async function forEveryCall(spoilers, meanwhile = async () => {}) {
      const staged = await Promise.all(
        spoilers.flatMap((spoil) => calls.map(async (call) => [await stage(call), spoil])),
      );
      const checks = await Promise.all(staged.map(([begin, spoil]) => begin(spoil)));
      await meanwhile();
      await Promise.all(checks.map((check) => check()));
    }

    test.each(Object.keys(FAULTS))('when, for each call, %s', (fault) =>
      forEveryCall([FAULTS[fault]]),
    );

    test('when the worker is killed before each call is applied, and after', () => {
      const applied = [];
      const holdAfter = (forward) => (applied.push(forward()), SILENCE);
      return forEveryCall([() => SILENCE, holdAfter], async () => {
        await Promise.all(applied);
        await system.server.stop('SIGKILL');
        await system.spawn();
      });
    });
  });
}
