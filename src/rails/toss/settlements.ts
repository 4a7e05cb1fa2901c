import { LRUCache } from 'lru-cache';
import { DAY_MS } from '../../platform/calendar.js';
import type { Money } from '../../platform/money.js';
import type { Observation } from '../observation.js';
import { providerText, RailError } from '../provider-call.js';
import type { Transfer } from '../rail.js';
import { fromTossAmount } from './amounts.js';
import { fieldsOf } from './payment-reading.js';
import { inKorea, PAGE_SIZE, type TossApi } from './toss-api.js';

/** A month, and time for Toss to publish it. */
const LONGEST_WAIT_MS = 40 * DAY_MS;

/** With the time at which Toss moved the money, if it has. */
export type Dated<Shown = Observation> = Shown & { at?: Date };

/** By the payment key of an approval, or the transaction key of a cancel. */
type Fees = Map<string, Money>;

/** Toss tells its fees only in a list of settlements, a day or more after the money has moved. */
export class Settlements {
  /** The list cannot be asked about one payment, so a day's payments share one reading of it. */
  private readonly days = new LRUCache<string, Promise<Fees>>({
    max: 8,
    ttl: 600_000,
    ttlAutopurge: true,
  });

  constructor(
    private readonly api: TossApi,
    private readonly livemode: boolean,
  ) {}

  /** Adds the fee to what is shown of a completed operation, or else asks for a look-up tomorrow. */
  async withFee(transfer: Transfer, shown: Dated): Promise<Observation> {
    const isCompleted = shown.kind === 'completed';
    if (transfer.hasFee || !(isCompleted || transfer.completed)) return shown;
    const at = shown.at ?? transfer.createdAt;
    // The buyer is not kept waiting for a fee, and no refund or reversal is hidden by the lack of one.
    if (transfer.completed && isCompleted && shown.providerId) {
      const fee = await this.feeOf(shown.providerId, at).catch(() => undefined);
      if (fee) return { ...shown, fee };
    }
    const isAwaited = this.livemode && Date.now() - at.getTime() < LONGEST_WAIT_MS;
    return isAwaited ? { ...shown, lookAgainMs: DAY_MS } : shown;
  }

  async feeOf(providerId: string, at: Date): Promise<Money | undefined> {
    for (const day of soldDates(at)) {
      const fee = (await this.feesOn(day)).get(providerId);
      if (fee) return fee;
    }
    return undefined;
  }

  forget(): void {
    this.days.clear();
  }

  private feesOn(day: string): Promise<Fees> {
    let fees = this.days.get(day);
    if (!fees) {
      fees = this.read(day);
      this.days.set(day, fees);
      fees.catch(() => this.days.delete(day));
    }
    return fees;
  }

  private async read(day: string): Promise<Fees> {
    const fees: Fees = new Map();
    const query = { dateType: 'soldDate', startDate: day, endDate: day, size: String(PAGE_SIZE) };
    for (let page = 1, isFull = true; isFull; page += 1) {
      const rows = (await this.api.list('/v1/settlements', { ...query, page: String(page) })) ?? [];
      for (const { key, amount, currency } of rows.map(readFee)) {
        fees.set(key, { amount: amount + (fees.get(key)?.amount ?? 0n), currency });
      }
      isFull = rows.length >= PAGE_SIZE;
    }
    return fees;
  }
}

/** By the shop's contract, a sale is settled under its own day, its week's Sunday or its month's end. */
function soldDates(at: Date): Set<string> {
  const day = new Date(inKorea(at).slice(0, 10));
  const sunday = new Date(day.getTime() + ((7 - day.getUTCDay()) % 7) * DAY_MS);
  const monthEnd = new Date(Date.UTC(day.getUTCFullYear(), day.getUTCMonth() + 1, 0));
  const dates = [day, sunday, monthEnd].map((date) => date.toISOString().slice(0, 10));
  const today = inKorea(new Date()).slice(0, 10);
  return new Set(dates.filter((date) => date <= today));
}

/** All that Toss keeps back, VAT included. It is negative for a cancel, which gives a fee back. */
function readFee(json: unknown): Money & { key: string } {
  const { cancel, transactionKey, paymentKey, amount, payOutAmount, currency } = fieldsOf(json);
  const key = providerText(cancel ? transactionKey : paymentKey);
  const gross = fromTossAmount(amount, currency);
  const net = fromTossAmount(payOutAmount, currency);
  if (!key || !gross || !net) throw new RailError('Toss sent a settlement that cannot be read.');
  return { key, amount: gross.amount - net.amount, currency: gross.currency };
}
