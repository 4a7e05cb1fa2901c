import { randomBytes } from 'node:crypto';

const CARD = '카드';
export const VIRTUAL_ACCOUNT = '가상계좌';
const DAY_MS = 86_400_000;
const FEE_RATE = 0.033;

export const error = (status, code) => [status, { code, message: '요청을 처리하지 못했습니다.' }];
export const inKorea = (ms = Date.now()) =>
  `${new Date(ms + 9 * 3_600_000).toISOString().slice(0, 19)}+09:00`;
const newKey = () => randomBytes(16).toString('hex');
const toCents = (amount) => Math.round(amount * 100) / 100;

/** One shop's payments at Toss, and its book of transactions. Amounts are in major units. */
export class TossAccount {
  payments = new Map();
  book = [];
  /** Toss promises a look-up only for approved payments. */
  showsUnapproved = true;
  /** `refundableAmount` is deprecated, so Toss may one day ignore it. */
  checksBalance = true;
  /** Settlements appear some time after their transactions. */
  settled = 0;

  /** What happens in the buyer's browser. `declineWith` is the error that the confirm will meet. */
  authenticate({ amount = 15000, currency = 'KRW', method = CARD, ...rest } = {}) {
    const payment = {
      paymentKey: `tpay${newKey()}`,
      orderId: `order-${newKey()}`,
      status: 'IN_PROGRESS',
      method,
      currency,
      totalAmount: amount,
      balanceAmount: amount,
      isPartialCancelable: true,
      approvedAt: null,
      card: null,
      virtualAccount: null,
      cancels: null,
      failure: null,
      secret: `ps_${newKey()}`,
      ...rest,
    };
    this.payments.set(payment.paymentKey, payment);
    return payment;
  }

  read(paymentKey) {
    const payment = this.payments.get(paymentKey);
    const isShown = payment && (this.showsUnapproved || payment.lastTransactionKey);
    return isShown ? [200, structuredClone(payment)] : error(404, 'NOT_FOUND_PAYMENT');
  }

  confirm({ paymentKey, orderId, amount }) {
    const payment = this.payments.get(paymentKey);
    if (!payment || payment.status === 'EXPIRED') return error(404, 'NOT_FOUND_PAYMENT_SESSION');
    if (payment.status !== 'IN_PROGRESS') return error(400, 'ALREADY_PROCESSED_PAYMENT');
    if (orderId !== payment.orderId || amount !== payment.totalAmount) {
      return error(400, 'INVALID_REQUEST');
    }
    if (payment.declineWith) {
      const refusal = error(403, payment.declineWith);
      Object.assign(payment, { status: 'ABORTED', failure: refusal[1] });
      return refusal;
    }

    payment.receipt = { url: `https://receipts.example/${paymentKey}` };
    if (payment.method === VIRTUAL_ACCOUNT) {
      const dueDate = inKorea(Date.now() + 7 * DAY_MS);
      const account = { bankCode: '88', accountNumber: 'X3790109057', customerName: '김토스' };
      payment.virtualAccount = { ...account, dueDate, expired: false, refundStatus: 'NONE' };
      this.transact(payment, 'WAITING_FOR_DEPOSIT', amount, 0);
    } else {
      payment.card = { number: '43301234****123*', approveNo: '30024234' };
      this.approve(payment);
    }
    return this.read(paymentKey);
  }

  /** A card's approval, or the buyer's deposit. */
  approve(payment) {
    payment.approvedAt = inKorea();
    this.transact(payment, 'DONE', payment.totalAmount, payment.totalAmount);
  }

  withdrawDeposit(payment) {
    payment.approvedAt = null;
    this.transact(payment, 'WAITING_FOR_DEPOSIT', payment.totalAmount, -payment.totalAmount);
  }

  cancel(paymentKey, request) {
    const payment = this.payments.get(paymentKey);
    if (!payment) return error(404, 'NOT_FOUND_PAYMENT');
    const { cancelReason, cancelAmount = payment.balanceAmount, taxFreeAmount = 0 } = request;
    const refusal = this.objection(payment, { ...request, cancelAmount });
    if (refusal) return refusal;

    // After partial cancels, the status stays partial even when nothing is left.
    const status = cancelAmount === payment.totalAmount ? 'CANCELED' : 'PARTIAL_CANCELED';
    const moved = payment.status === 'WAITING_FOR_DEPOSIT' ? 0 : -cancelAmount;
    const line = this.transact(payment, status, cancelAmount, moved);
    payment.balanceAmount = toCents(payment.balanceAmount - cancelAmount);
    line.cancel = {
      transactionKey: line.transactionKey,
      cancelReason,
      cancelAmount,
      taxFreeAmount,
      canceledAt: line.transactionAt,
      refundableAmount: payment.balanceAmount,
      cancelStatus: payment.cancelsLater ? 'IN_PROGRESS' : 'DONE',
    };
    payment.cancels = [...(payment.cancels ?? []), line.cancel];
    return this.read(paymentKey);
  }

  objection(payment, request) {
    const { status, balanceAmount, totalAmount, currency, virtualAccount } = payment;
    const { cancelReason, cancelAmount, refundableAmount = balanceAmount } = request;
    const isPartial = cancelAmount !== totalAmount;
    const isPaid = status === 'DONE' || status === 'PARTIAL_CANCELED';
    if (!cancelReason || cancelReason.length > 200) return error(400, 'INVALID_REQUEST');
    if (status === 'CANCELED') return error(400, 'ALREADY_CANCELED_PAYMENT');
    if (!isPaid && status !== 'WAITING_FOR_DEPOSIT') return error(403, 'NOT_CANCELABLE_PAYMENT');
    if (this.checksBalance && refundableAmount !== balanceAmount) {
      return error(400, 'NOT_MATCHES_REFUNDABLE_AMOUNT');
    }
    if (cancelAmount > balanceAmount || !cancelAmount) return error(403, 'NOT_CANCELABLE_AMOUNT');
    if (isPartial && !isPaid) return error(403, 'NOT_ALLOWED_PARTIAL_REFUND_WAITING_DEPOSIT');
    if (isPartial && !payment.isPartialCancelable) return error(403, 'NOT_ALLOWED_PARTIAL_REFUND');
    if (isPartial && currency !== (request.currency ?? 'KRW')) return error(400, 'INVALID_REQUEST');
    if (isPaid && virtualAccount && !/^\d+$/.test(request.refundReceiveAccount?.accountNumber)) {
      return error(400, 'INVALID_REFUND_ACCOUNT_NUMBER');
    }
  }

  /** `moved` is the simulator's own record of what the shop gained. Toss does not show it. */
  transact(payment, status, amount, moved) {
    const { paymentKey, orderId, method, currency } = payment;
    const transactionKey = newKey().toUpperCase();
    const line = { transactionKey, paymentKey, orderId, method, currency, status, amount, moved };
    this.book.push(Object.assign(line, { transactionAt: inKorea() }));
    Object.assign(payment, { status, lastTransactionKey: transactionKey });
    return line;
  }

  /** Each movement of money for a payment, in order. */
  movements({ paymentKey }) {
    const lines = this.book.filter((line) => line.paymentKey === paymentKey && line.moved !== 0);
    return lines.map(({ moved }) => moved);
  }

  /** Its times are Korean, both ends count, and a date alone is midnight. */
  transactions({ startDate, endDate, startingAfter, limit = '100' }) {
    const [start, end] = [startDate, endDate].map((time) =>
      Date.parse(`${time}${time.length === 10 ? 'T00:00:00' : ''}+09:00`),
    );
    if (!(start <= end) || limit > 5000) return error(400, 'INVALID_REQUEST');
    const rows = this.book
      .slice(this.book.findIndex((line) => line.transactionKey === startingAfter) + 1)
      .filter(({ transactionAt: at }) => Date.parse(at) >= start && Date.parse(at) <= end)
      .slice(0, Number(limit));
    return [200, rows.map((line) => ({ ...line, moved: undefined, cancel: undefined }))];
  }

  settle() {
    this.settled = this.book.length;
  }

  /** A cancel's amount and fee are both negative. */
  settlements({ startDate, endDate, page = '1', size = '100' }) {
    const rows = this.book
      .slice(0, this.settled)
      .map((line) => ({ ...line, soldDate: line.soldDate ?? line.transactionAt.slice(0, 10) }))
      .filter(({ moved, soldDate }) => moved !== 0 && soldDate >= startDate && soldDate <= endDate)
      .map(({ paymentKey, transactionKey, currency, soldDate, moved: amount, cancel = null }) => {
        const fee = Math.trunc(amount * FEE_RATE);
        const sums = { amount, fee, payOutAmount: toCents(amount - fee) };
        return { paymentKey, transactionKey, currency, soldDate, cancel, ...sums };
      });
    return [200, rows.slice((page - 1) * size, page * size)];
  }
}
