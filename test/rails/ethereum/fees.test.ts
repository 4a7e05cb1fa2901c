import fc from 'fast-check';
import { marketPrice, priceCap, replacementPrice } from '../../../src/rails/ethereum/fees.js';

const wei = fc.bigInt(0n, 10n ** 13n);
const market = fc.record({ baseFee: wei, tip: wei });
const gas = fc.bigInt(21_000n, 1_000_000n);
const maxFee = fc.bigInt(10n ** 7n, 10n ** 18n);
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1559, numRuns: 1000 });

// Anvil takes a replacement for one wei more, so only this shows that a real node would.
test('a replacement raises both parts of the price by more than a tenth', () =>
  holds(market, market, wei, (before, now, cap) => {
    const last = marketPrice(before, cap);
    const next = replacementPrice(last, now, cap);
    expect(next.maxFeePerGas * 10n).toBeGreaterThan(last.maxFeePerGas * 11n);
    expect(next.maxPriorityFeePerGas * 10n).toBeGreaterThan(last.maxPriorityFeePerGas * 11n);
    expect(next.maxPriorityFeePerGas).toBeLessThanOrEqual(next.maxFeePerGas);
  }));

test('a payout at its highest price can still be called off within max_fee', () =>
  holds(market, gas, maxFee, (now, gas, maxFee) => {
    const cap = priceCap(maxFee, gas);
    const dearest = { maxFeePerGas: cap, maxPriorityFeePerGas: cap };
    const callOff = replacementPrice(dearest, now, priceCap(maxFee, 21_000n));
    expect(callOff.maxFeePerGas * 21_000n).toBeLessThanOrEqual(maxFee);
  }));
