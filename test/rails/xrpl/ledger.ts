// The rules of an XRP Ledger, as far as payouts of XRP meet them. `server.ts` puts it on the wire.

import { decode, deriveAddress, hashes, unixTimeToRippleTime, verifySignature } from 'xrpl';

export const BASE_FEE = 10n;
export const BASE_RESERVE = 1_000_000n;
export const OWNER_RESERVE = 200_000n;
export const FLAGS = {
  requireTag: 0x0002_0000,
  disallowXrp: 0x0008_0000,
  disableMaster: 0x0010_0000,
  depositAuth: 0x0100_0000,
};

const FIRST_LEDGER = 1000;
const MAX_QUEUED = 10;
/** How many ledgers a server keeps trying a transaction whose Sequence came too early. */
const HOLD_LEDGERS = 5;

export class Ledger {
  networkId = 1;
  loadFactor = 1;
  /** The open ledger: its accounts, which are replaced and never changed, and its transactions. */
  accounts = new Map();
  open = [];
  queue = [];
  held = [];
  /** The validated ledgers. The first is a day old, and has no accounts. */
  closed = [
    {
      index: FIRST_LEDGER,
      closeTime: unixTimeToRippleTime(Date.now() - 86_400_000),
      accounts: new Map(),
      transactions: [],
    },
  ];

  get validated() {
    return this.closed.at(-1);
  }

  get transactions() {
    return this.closed.flatMap((ledger) => ledger.transactions);
  }

  at(index) {
    return this.closed[index - FIRST_LEDGER];
  }

  balanceOf(address) {
    return this.validated.accounts.get(address)?.balance ?? 0n;
  }

  /** A new account's first Sequence is the index of the ledger that makes it. */
  update(address, fields) {
    const fresh = { balance: 0n, sequence: this.validated.index + 1, ownerCount: 0, flags: 0 };
    this.accounts.set(address, { ...fresh, ...this.accounts.get(address), ...fields });
  }

  credit(address, drops) {
    this.update(address, { balance: (this.accounts.get(address)?.balance ?? 0n) + drops });
  }

  /** Gives the transaction and its engine result. It throws for bytes that are not properly signed. */
  submit(blob) {
    if (!verifySignature(blob)) throw new Error('The signature is not valid.');
    const entry = { fields: decode(blob), hash: hashes.hashSignedTx(blob) };
    const result = this.offer(entry);
    if (result === 'terPRE_SEQ') {
      this.held.push({ ...entry, until: this.validated.index + HOLD_LEDGERS });
    }
    this.retryHeld();
    return { ...entry, result };
  }

  close(count = 1) {
    for (let closes = 0; closes < count; closes += 1) {
      const index = this.validated.index + 1;
      const closeTime = unixTimeToRippleTime(Date.now());
      const transactions = this.open.splice(0).map((entry) => ({ ...entry, index, closeTime }));
      this.closed.push({ index, closeTime, accounts: new Map(this.accounts), transactions });
      this.held = this.held.filter(({ until }) => until >= index);
      for (const entry of this.queue.splice(0).sort(bySequence)) this.offer(entry);
      this.retryHeld();
    }
  }

  /** Forgets all that is not validated, as a server does when it restarts. */
  forgetUnvalidated() {
    Object.assign(this, { open: [], queue: [], held: [] });
    this.accounts = new Map(this.validated.accounts);
  }

  queuedBy(address) {
    return this.queue.filter(({ fields }) => fields.Account === address);
  }

  retryHeld() {
    this.held = this.held.sort(bySequence).filter((entry) => this.offer(entry) === 'terPRE_SEQ');
  }

  offer(entry) {
    const { fields } = entry;
    const objection = this.malformed(fields) ?? this.untimely(entry);
    if (objection) return objection;

    const queued = this.queuedBy(fields.Account);
    const rival = queued.find((each) => each.fields.Sequence === fields.Sequence);
    const isNext = fields.Sequence === this.accounts.get(fields.Account).sequence;
    if (rival) {
      if (BigInt(fields.Fee) * 4n <= BigInt(rival.fields.Fee) * 5n) return 'telCAN_NOT_QUEUE_FEE';
      this.queue.splice(this.queue.indexOf(rival), 1);
    }
    if (isNext && Number(fields.Fee) >= Number(BASE_FEE) * this.loadFactor)
      return this.apply(entry);
    if (!rival && queued.length >= MAX_QUEUED) return 'telCAN_NOT_QUEUE_FULL';
    this.queue.push(entry);
    return 'terQUEUED';
  }

  malformed({ Account, Destination, Amount, NetworkID }) {
    if (NetworkID !== (this.networkId > 1024 ? this.networkId : undefined))
      return 'telWRONG_NETWORK';
    if (Destination === Account) return 'temREDUNDANT';
    return Amount === '0' ? 'temBAD_AMOUNT' : undefined;
  }

  untimely({ fields, hash }) {
    const account = this.accounts.get(fields.Account);
    if (!account) return 'terNO_ACCOUNT';
    if (this.open.some((each) => each.hash === hash)) return 'tefALREADY';
    if (fields.Sequence < account.sequence) return 'tefPAST_SEQ';
    if (fields.LastLedgerSequence <= this.validated.index) return 'tefMAX_LEDGER';
    if (fields.Sequence > account.sequence + this.queuedBy(fields.Account).length) {
      return 'terPRE_SEQ';
    }
    if (deriveAddress(fields.SigningPubKey) !== fields.Account) return 'tefBAD_AUTH';
    if (account.flags & FLAGS.disableMaster) return 'tefMASTER_DISABLED';
    if (BigInt(fields.Fee) < BASE_FEE) return 'telINSUF_FEE_P';
    return account.balance < BigInt(fields.Fee) ? 'terINSUF_FEE_B' : undefined;
  }

  /** Whatever its result, a transaction that gets this far burns its fee and uses its Sequence. */
  apply({ fields, hash }) {
    const { Account, Destination, Amount, Fee, Sequence, TicketCount = 0 } = fields;
    const isPayment = fields.TransactionType === 'Payment';
    const result = (isPayment && this.declined(fields)) || 'tesSUCCESS';
    const delivered = isPayment && result === 'tesSUCCESS' ? Amount : undefined;
    this.update(Account, { sequence: Sequence + 1 + TicketCount });
    this.credit(Account, -BigInt(Fee) - BigInt(delivered ?? 0));
    if (delivered) this.credit(Destination, BigInt(delivered));
    this.open.push({ fields, hash, result, delivered });
    return result;
  }

  declined({ Account, Destination, DestinationTag, Amount }) {
    const { balance, ownerCount } = this.accounts.get(Account);
    const recipient = this.accounts.get(Destination);
    if (!recipient && BigInt(Amount) < BASE_RESERVE) return 'tecNO_DST_INSUF_XRP';
    if (recipient?.flags & FLAGS.requireTag && DestinationTag === undefined) {
      return 'tecDST_TAG_NEEDED';
    }
    if (balance < BigInt(Amount) + BASE_RESERVE + OWNER_RESERVE * BigInt(ownerCount)) {
      return 'tecUNFUNDED_PAYMENT';
    }
    return recipient?.flags & FLAGS.depositAuth ? 'tecNO_PERMISSION' : undefined;
  }
}

function bySequence(a, b) {
  return a.fields.Sequence - b.fields.Sequence;
}
