import { parseTime } from '../../platform/input/fields.js';
import { providerText, RailError } from '../provider-call.js';
import type { Period, RailRecord } from '../rail.js';
import { fromTossAmount } from './amounts.js';
import { fieldsOf, methodOf, wasPaid } from './payment-reading.js';
import type { Settlements } from './settlements.js';
import { inKorea, PAGE_SIZE, type TossApi } from './toss-api.js';

/** Toss's own book: its list of transactions, with the fees from its list of settlements. */
export class Book {
  constructor(
    private readonly api: TossApi,
    private readonly settlements: Settlements,
  ) {}

  async page(period: Period, cursor: string | null) {
    const rows = await this.api.list('/v1/transactions', {
      startDate: inKorea(period.from),
      endDate: inKorea(period.to),
      limit: String(PAGE_SIZE),
      ...(cursor === null ? {} : { startingAfter: cursor }),
    });
    if (!rows) throw new RailError('Toss has no list of transactions at this address.');
    // Toss does not say whether more follow, so only an empty page is the last.
    const next = rows.length > 0 ? readTransaction(rows.at(-1)).transactionKey : null;
    if (next === null || next === cursor) return { records: [], next: null };

    if (cursor === null) this.settlements.forget();
    const records: RailRecord[] = [];
    for (const row of rows.map(readTransaction)) {
      // Toss includes the end of a period, and payonce does not.
      const record = row.at >= period.from && row.at < period.to && (await this.recordOf(row));
      if (!record) continue;
      records.push({ ...record, fee: await this.settlements.feeOf(record.providerId, row.at) });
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
