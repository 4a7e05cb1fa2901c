import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { Agent, request } from 'undici';
import { Config } from '../../src/platform/config.js';
import { mayDial, mayRegister } from '../../src/webhooks/address-rule.js';
import {
  ForbiddenAddress,
  guardedConnector,
} from '../../src/webhooks/delivery/guarded-connector.js';
import { retryWaitMs, Throttle } from '../../src/webhooks/delivery/pacing.js';
import { serveHttp } from '../support/http-server.js';

const SEED = { seed: 3 };
const ranges = (...texts) => texts.map((text) => ipaddr.parseCIDR(text));
const settings = (env) => new Config({ DATABASE_URL: 'postgres://unused', ...env }).webhooks;

// These tests only call the rule. Nothing is dialled.
describe('the address rule', () => {
  test.each([
    ...['0.0.0.0', '127.0.0.1', '10.1.2.3', '172.31.0.1', '192.168.1.1', '100.100.100.200'],
    ...['169.254.169.254', '168.63.129.16', '192.0.0.192', '198.18.0.1', '224.0.0.1', '240.0.0.1'],
    ...['::', '::1', 'fe80::1%eth0', 'fd00:ec2::254', 'fec0::1', 'ff02::1', '::ffff:7f00:1'],
    ...['::7f00:1', '64:ff9b::a00:1', '2002:7f00:1::', '2001::1', 'not an address'],
  ])('%s is not public', (address) => {
    expect(mayDial(address, 'https:', [])).toBe(false);
  });

  test.each(['93.184.216.34', '2606:2800:220:1::1'])('%s needs https', (address) => {
    expect(mayDial(address, 'https:', [])).toBe(true);
    expect(mayDial(address, 'http:', ranges('10.0.0.0/8'))).toBe(false);
  });

  test('an allowed range opens that range alone, to http too', () => {
    const allowed = ranges('10.1.0.0/16', '::1/128');
    const verdicts = ['10.1.9.9', '::ffff:10.1.9.9', '::1', '10.2.0.1', '127.0.0.1'].map(
      (address) => mayDial(address, 'http:', allowed),
    );
    expect(verdicts).toEqual([true, true, true, false, false]);
  });

  test('no spelling of a private address passes', () => {
    const networks = fc.constantFrom([10, 7], [127, 0], [169, 254], [172, 16], [192, 168]);
    const property = fc.property(networks, fc.nat(255), fc.nat(255), ([a, b], c, d) => {
      const number = ((a * 256 + b) * 256 + c) * 256 + d;
      const dotted = [a, b, c, d].join('.');
      const spellings = [
        ...[dotted, `${dotted}.`, `${number}`, `0x${number.toString(16)}`],
        ...[
          `${a}.${number % 2 ** 24}`,
          [a, b, c, d].map((part) => `0${part.toString(8)}`).join('.'),
        ],
        ...[`[::ffff:${dotted}]`, `[::${dotted}]`, `[64:ff9b::${dotted}]`],
      ];
      expect(spellings.filter((host) => mayRegister(new URL(`https://${host}`), []))).toEqual([]);
    });
    fc.assert(property, SEED);
  });

  test.each([
    ['https://shop.example/hook', true],
    ['http://shop.example/hook', false],
    ['https://LOCALHOST./', false],
    ['https://app.localhost/', false],
  ])('by default, registering %s is allowed: %s', (url, verdict) => {
    expect(mayRegister(new URL(url), [])).toBe(verdict);
  });
});

describe('the connector', () => {
  let server;
  let calls;
  beforeEach(async () => {
    calls = 0;
    server = await serveHttp(() => [200, String((calls += 1)), { connection: 'close' }]);
  });
  afterEach(() => server.stop());

  /** Calls the test's own server, under a name that resolves to it. */
  function call(origin, allowed) {
    const resolve = async () => [{ address: '127.0.0.1', family: 4 }];
    const dispatcher = new Agent({ connect: guardedConnector(allowed, 60_000, resolve) });
    return request(`${origin}:${new URL(server.url).port}`, { dispatcher });
  }

  test.each(['http://shop.test', 'https://shop.test', 'http://127.0.0.1', 'https://127.0.0.1'])(
    'does not dial a private address as %s',
    async (origin) => {
      await expect(call(origin, [])).rejects.toBeInstanceOf(ForbiddenAddress);
      expect(calls).toBe(0);
    },
  );

  test('dials the address that it checked', async () => {
    const { body } = await call('http://shop.test', ranges('127.0.0.1/32'));
    expect(await body.text()).toBe('1');
  });
});

describe('pacing', () => {
  test('a wait is never shorter than the schedule or Retry-After, nor a fifth longer', () => {
    const fraction = fc.double({ min: 0, max: 1, noNaN: true });
    const property = fc.property(fc.nat(1e9), fc.nat(1e9), fraction, (ms, retryAfterMs, random) => {
      const waitMs = retryWaitMs([ms], { attemptsMade: 1, retryAfterMs }, () => random);
      expect(waitMs).toBeGreaterThanOrEqual(Math.max(ms, retryAfterMs));
      expect(waitMs).toBeLessThanOrEqual(Math.max(ms, retryAfterMs) * 1.2 + 1);
    });
    fc.assert(property, SEED);
  });

  test('waits have jitter, and end with the schedule whatever the endpoint asks', () => {
    expect(retryWaitMs([1000], { attemptsMade: 1 }, () => 0.5)).toBe(1100);
    expect(retryWaitMs([1000], { attemptsMade: 2, retryAfterMs: 1 }, () => 0)).toBeUndefined();
  });

  test('a dead endpoint gets a trickle until its first success, and no other is slowed', () => {
    const throttle = new Throttle();
    for (let count = 0; count < 1000; count += 1) {
      throttle.note('dead', false);
      throttle.note('sound', true);
    }
    const paceOf = (id) => [throttle.places(id), throttle.restMs(id)];
    expect(paceOf('dead')).toEqual([8, 250]);
    expect(paceOf('sound')).toEqual([256, 0]);
    throttle.note('dead', true);
    expect(paceOf('dead')).toEqual([17, 0]);
  });
});

describe('settings', () => {
  test('by default nothing private is allowed, and attempts span three days', () => {
    const { allowed, scheduleMs } = settings({});
    expect(allowed).toEqual([]);
    expect(scheduleMs.reduce((sum, ms) => sum + ms) / 86_400_000).toBeCloseTo(3, 1);
  });

  test('spaces and a trailing comma make no difference', () => {
    expect(settings({ PAYONCE_WEBHOOK_SCHEDULE: ' 1s, 2m,' }).scheduleMs).toEqual([1000, 120_000]);
  });

  test.each([
    ['PAYONCE_WEBHOOK_ALLOW', '10/8'],
    ['PAYONCE_WEBHOOK_ALLOW', '10.0.0.1'],
    ['PAYONCE_WEBHOOK_ALLOW', '10.0.0.0/33'],
    ['PAYONCE_WEBHOOK_SCHEDULE', '5s,30'],
  ])('%s=%s is refused by name', (name, value) => {
    expect(() => settings({ [name]: value })).toThrow(name);
  });
});
