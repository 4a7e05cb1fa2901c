import { LRUCache } from 'lru-cache';
import { parseTime } from '../../platform/input/fields.js';
import type { Money } from '../../platform/money.js';
import { providerText, RailError } from '../provider-call.js';
import type { Period, RailRecord } from '../rail.js';
import { fromTossAmount } from './amounts.js';
import { fieldsOf, methodOf, wasPaid } from './payment-reading.js';
import type { TossApi } from './toss-api.js';

const PAGE_SIZE = 1_000;
const KOREA_OFFSET_MS = 9 * 3_600_000;
/** A shop that is settled monthly has each sale dated the last day of its month. */
const LONGEST_SETTLEMENT_LAG_MS = 31 * 86_400_000;

/** By the payment key of an approval, or the transaction key of a cancel. */
type Fees = Map<string, Money>;

/** Toss's own book: its list of transactions, with the fees from its list of settlements. */
export class Book {
  /** The pages of one period share one reading of its settlements. */
  private readonly fees = new LRUCache<string, Fees>({ max: 2, ttl: 600_000, ttlAutopurge: true });

  constructor(private readonly api: TossApi) {}

  async page(period: Period, cursor: string | null) {
    const rows = await this.api.list('/v1/transactions', {
      startDate: inKorea(period.from.getTime()),
      endDate: inKorea(period.to.getTime()),
      limit: String(PAGE_SIZE),
      ...(cursor === null ? {} : { startingAfter: cursor }),
    });
    if (!rows) throw new RailError('Toss has no list of transactions at this address.');
    // Toss does not say whether more follow, so only an empty page is the last.
    const next = rows.length > 0 ? readTransaction(rows.at(-1)).transactionKey : null;
    if (next === null || next === cursor) return { records: [], next: null };

    const fees = await this.feesOf(period, cursor === null);
    const records: RailRecord[] = [];
    for (const row of rows.map(readTransaction)) {
      // Toss includes the end of a period, and payonce does not.
      const record = row.at >= period.from && row.at < period.to && (await this.recordOf(row));
      if (record) records.push({ ...record, fee: fees.get(record.providerId) });
    }
    return { records, next };
  }

  /** Undefined for a row that moved no money, such as the opening or closing of a virtual account. */
  private async recordOf(row: Transaction): Promise<RailRecord | undefined> {
    const { status, paymentKey, transactionKey, money, at } = row;
    const moved = { ...money, status: 'completed', at } as const;
    if (status === 'DONE') return { ...moved, kind: 'charge', providerId: paymentKey };
    if (status !== 'CANCELED' && status !== 'PARTIAL_CANCELED') return undefined;
    if (status === 'CANCELED' && row.method === 'virtual_account') {
      const reply = await this.api.read(paymentKey);
      if (!reply.payment) throw new RailError(reply.reason);
      if (!wasPaid(reply.payment)) return undefined;
    }
    return { ...moved, kind: 'refund', providerId: transactionKey, refundOf: paymentKey };
  }

  private async feesOf({ from, to }: Period, afresh: boolean): Promise<Fees> {
    const lastSoldAt = Math.min(to.getTime() + LONGEST_SETTLEMENT_LAG_MS, Date.now());
    const startDate = inKorea(from.getTime()).slice(0, 10);
    const endDate = inKorea(lastSoldAt).slice(0, 10);
    const known = afresh ? undefined : this.fees.get(startDate + endDate);
    if (known) return known;

    const fees: Fees = new Map();
    const query = { dateType: 'soldDate', startDate, endDate, size: String(PAGE_SIZE) };
    for (let page = 1, isFull = true; isFull; page += 1) {
      const rows = (await this.api.list('/v1/settlements', { ...query, page: String(page) })) ?? [];
      for (const { key, amount, currency } of rows.map(readFee)) {
        fees.set(key, { amount: amount + (fees.get(key)?.amount ?? 0n), currency });
      }
      isFull = rows.length >= PAGE_SIZE;
    }
    this.fees.set(startDate + endDate, fees);
    return fees;
  }
}

/** Toss takes Korean time, to the second and with no offset. */
function inKorea(epochMs: number): string {
  return new Date(epochMs + KOREA_OFFSET_MS).toISOString().slice(0, 19);
}

type Transaction = ReturnType<typeof readTransaction>;

function readTransaction(json: unknown) {
  const fields = fieldsOf(json);
  const transactionKey = providerText(fields.transactionKey);
  const paymentKey = providerText(fields.paymentKey);
  const status = providerText(fields.status);
  const signed = fromTossAmount(fields.amount, fields.currency);
  const at = parseTime(fields.transactionAt);
  if (!transactionKey || !paymentKey || !status || !signed || !at) {
    throw new RailError('Toss sent a transaction that cannot be read.');
  }
  const money = { ...signed, amount: signed.amount < 0n ? -signed.amount : signed.amount };
  return { transactionKey, paymentKey, status, money, at, method: methodOf(fields.method) };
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
