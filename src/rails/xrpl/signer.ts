import type { Wallet } from 'xrpl';
import { blocked } from '../chain/blocked.js';
import type { ConnectionFault, Refused } from '../observation.js';
import type { Prepared, Purpose, Transfer } from '../rail.js';
import type { Destination } from './address.js';
import { MAINNET } from './inputs.js';
import type { Account } from './ledger-server.js';
import { goingFee, lowestFee, type View } from './ledger-view.js';
import { LIFETIME_LEDGERS, planOf, signedPlan } from './plan.js';
import { transactionFor, XRP } from './transactions.js';

/** Networks with ids up to this one refuse a `NetworkID`, and the others require it. */
const LAST_LEGACY_NETWORK = 1024;
const REQUIRES_TAG = 0x0002_0000;
const DISALLOWS_XRP = 0x0008_0000;

/** Signs for one account. It makes no network call, since it runs under the signer's lock. */
export class Signer {
  constructor(
    private readonly wallet: Wallet,
    private readonly maxFee: bigint,
    private readonly resumeSequence: number | undefined,
  ) {}

  /**
   * A payout's first attempt, which takes a Sequence. `next` is the connection's own count, and
   * `inFlight` is what it has signed away beyond the view's frontier.
   */
  first(transfer: Transfer, view: View, next: number, inFlight: bigint): Prepared | Refused {
    const intrusion = this.intrusion(view, next);
    if (intrusion) return blocked(intrusion);

    const sequence = Math.max(next, view.frontier);
    const fee = this.capped(goingFee(view));
    if (transfer.amount + fee > view.spendable - inFlight) {
      const detail = `The account ${this.wallet.address} cannot cover a payout and keep its reserve. Fund it.`;
      return blocked({ detail }, 'insufficient_funds');
    }
    return this.sign(transfer, 'execute', view, { sequence, fee });
  }

  /** A later attempt. While the last one is still good, this signs the very same bytes again. */
  again(transfer: Transfer, purpose: Purpose, view: View, sequence: number): Prepared | Refused {
    const going = this.capped(goingFee(view));
    const latest = transfer.attempts.findLast(({ transactionHash }) => transactionHash !== null);
    const expiry = latest?.plan.expiry ?? 0;
    const paid = BigInt(latest ? (planOf(latest).notes.fee ?? 0) : 0);
    if (!latest || expiry <= view.index) {
      const isPricedOut = paid >= this.maxFee && lowestFee(view) > this.maxFee;
      return isPricedOut
        ? pricedOut(view)
        : this.sign(transfer, purpose, view, { sequence, fee: going });
    }

    if (latest.purpose === purpose && paid >= going && paid <= this.maxFee) {
      const isFresh = expiry - view.index >= LIFETIME_LEDGERS / 4;
      if (isFresh) return this.sign(transfer, purpose, view, { sequence, fee: paid, expiry });
    }
    // The queue gives up a transaction only for one that pays a quarter more.
    const outbid = this.capped(paid + paid / 4n + 1n);
    return this.sign(transfer, purpose, view, { sequence, fee: outbid > going ? outbid : going });
  }

  /** The ledger can be ahead of the connection's own count only if something else signs too. */
  private intrusion({ frontier, account }: View, next: number): ConnectionFault | undefined {
    if (frontier <= next) return undefined;
    if (next > 0 && frontier !== this.resumeSequence) {
      const detail =
        `Something else has used the signer: the ledger's next Sequence is ${frontier}, and this connection's is ${next}. ` +
        `Once that is explained, set resume_sequence to ${frontier} and resume.`;
      return { detail, pause: true };
    }
    // Were another's transaction to vanish, no payout would ever fill its Sequence.
    return frontier === account?.sequence
      ? undefined
      : {
          detail: 'Something else has sent transactions for the signer that are not yet validated.',
        };
  }

  private sign(
    transfer: Transfer,
    purpose: Purpose,
    view: View,
    terms: { sequence: number; fee: bigint; expiry?: number },
  ): Prepared {
    const { sequence, fee, expiry = view.index + LIFETIME_LEDGERS } = terms;
    const { tx_blob, hash } = this.wallet.sign(
      transactionFor(transfer, purpose, {
        Account: this.wallet.address,
        Sequence: sequence,
        Fee: fee.toString(),
        LastLedgerSequence: expiry,
        ...(view.networkId > LAST_LEGACY_NETWORK ? { NetworkID: view.networkId } : {}),
      }),
    );
    const cost = fee + (purpose === 'execute' ? transfer.amount : 0n);
    const plan = { ...signedPlan(view, sequence, fee, expiry), reserves: { [XRP]: String(cost) } };
    return { kind: 'prepared', plan, transactionHash: hash, signedBytes: tx_blob };
  }

  private capped(fee: bigint): bigint {
    return fee < this.maxFee ? fee : this.maxFee;
  }
}

/** It offered `max_fee` and expired all the same, so it waits for the load to fall. */
function pricedOut(view: View): Refused {
  const detail = `The network is asking ${lowestFee(view)} drops, which is above max_fee.`;
  return {
    kind: 'refused',
    retryable: true,
    failure: { code: 'provider_unavailable', detail },
    stuck: `${detail} Raise it, or wait. Later payouts wait behind this one.`,
  };
}

/** Why the destination should not be sent this. Finding out beforehand burns no fee. */
export function objectionOf(
  recipient: Account | undefined,
  { amount, instrument }: Transfer,
  { networkId, baseReserve }: View,
): string | undefined {
  const { tag, test_network } = instrument as Destination;
  if (test_network && networkId === MAINNET) {
    return 'The address is for a test network, and the server is on the main one.';
  }
  if (!recipient) {
    return amount < baseReserve
      ? `The destination does not exist, and creating it takes at least ${baseReserve} drops.`
      : undefined;
  }
  if (recipient.flags & REQUIRES_TAG && tag === undefined) return 'The destination requires a tag.';
  // The ledger leaves it to senders to respect this flag.
  return recipient.flags & DISALLOWS_XRP ? 'The destination asks not to be sent XRP.' : undefined;
}
