import { Wallet } from 'xrpl';
import { parse } from '../../platform/input/parse.js';
import type { Money } from '../../platform/money.js';
import { blocked } from '../chain/blocked.js';
import { AccessDenied } from '../chain/json-rpc.js';
import { SharedLook } from '../chain/shared-look.js';
import type { ConnectionFault, Observation, Refused } from '../observation.js';
import { noAnswer, RailError } from '../provider-call.js';
import type {
  Attempt,
  OpenRail,
  Order,
  Period,
  Prepared,
  Purpose,
  Rail,
  RailProfile,
  Transfer,
  Unsigned,
} from '../rail.js';
import type { Destination } from './address.js';
import { Book } from './book.js';
import { History } from './history.js';
import { checkPayout, MAINNET, XrplSettings } from './inputs.js';
import { LedgerServer } from './ledger-server.js';
import { cannotSign, goingFee, look, outOfStep, wrongNetwork, type View } from './ledger-view.js';
import { outcomeOf } from './outcome.js';
import { planOf, presumedPlan, sequenceOf } from './plan.js';
import { objectionOf, Signer } from './signer.js';
import { XRP } from './transactions.js';

/** A thousand times the usual fee: 0.01 XRP. */
const DEFAULT_MAX_FEE = 10_000;
const DEFAULT_POLL_MS = 1_000;
const DEFAULT_DEADLINE_MS = 24 * 3_600_000;
/** Only submissions and checks of destinations reach the server, and public ones limit their rate. */
const CONCURRENCY = 32;
/** Looks that fail in a row before it is the connection's fault, and payouts stop counting tries. */
const OUTAGE_LOOKS = 2;

/** Answers to a submission that no later one will change until someone acts. */
const SUBMISSION_FAULTS: Record<string, string | undefined> = {
  tefBAD_AUTH: "The ledger does not accept this connection's key for the account.",
  tefBAD_AUTH_MASTER: "The ledger does not accept this connection's key for the account.",
  tefMASTER_DISABLED: 'The account has disabled the key that this connection holds.',
  terINSUF_FEE_B: 'The account cannot pay the network fee. Fund it.',
  terNO_ACCOUNT: 'The account does not exist on the network of the server at rpc_url.',
  telWRONG_NETWORK: 'The server at rpc_url is on another network.',
};

export const open: OpenRail = (settings) =>
  new XrplRail(parse(XrplSettings, settings, 'settings.'));

/** Payouts of XRP from one account, whose key this connection alone uses. */
class XrplRail implements Rail {
  readonly profile: RailProfile;
  private readonly address: string;
  private readonly networkId: number | undefined;
  private readonly maxFee: bigint;
  private readonly pollMs: number;
  private readonly server: LedgerServer;
  private readonly ledger: SharedLook<View>;
  private readonly history: History;
  private readonly signer: Signer;
  private failedLooks = 0;

  constructor({ rpc_url, seed, ...shown }: XrplSettings) {
    const { network_id, max_fee = DEFAULT_MAX_FEE, poll_ms = DEFAULT_POLL_MS } = shown;
    const wallet = Wallet.fromSeed(seed);
    this.address = wallet.address;
    this.networkId = network_id;
    this.maxFee = BigInt(max_fee);
    this.pollMs = poll_ms;
    this.server = new LedgerServer(rpc_url);
    this.ledger = new SharedLook(poll_ms, () => this.look());
    this.history = new History(this.server, this.address);
    this.signer = new Signer(wallet, this.maxFee, shown.resume_sequence);
    this.profile = {
      kinds: ['payout'],
      livemode: (network_id ?? MAINNET) === MAINNET,
      fiat: false,
      assets: new Map([[XRP, 6]]),
      canAbandon: true,
      serialRefunds: false,
      defaultDeadlineMs: DEFAULT_DEADLINE_MS,
      pollMs: poll_ms,
      concurrency: CONCURRENCY,
      account: `xrpl:${network_id ?? 'any'}`,
      // What is signed for Testnet is valid on Mainnet, so a key is one signer on every network.
      signer: `xrpl:${this.address}`,
      publicSettings: { ...shown, address: this.address, max_fee: String(max_fee), poll_ms },
    };
  }

  check(order: Order): Destination {
    return checkPayout(order, this.address, this.networkId);
  }

  async prepare(transfer: Transfer, purpose: Purpose): Promise<Prepared | Unsigned | Refused> {
    try {
      return await this.prepareOn(await this.ledger.view(), transfer, purpose);
    } catch (error) {
      if (!(error instanceof RailError)) throw error;
      return {
        kind: 'refused',
        retryable: true,
        retryAfterMs: this.pollMs,
        failure: { code: 'provider_unavailable', detail: error.message },
        fault: this.faultOf(error),
      };
    }
  }

  /** Only `tem` says anything for good. Even `tesSUCCESS` is one server's guess at the next ledger. */
  async send(_transfer: Transfer, { signedBytes }: Attempt): Promise<Observation> {
    if (signedBytes === null) throw new Error('An attempt on this rail must be signed.');
    const result = await this.server.submit(signedBytes);
    const evidence = { engine_result: result };
    if (result.startsWith('tem')) {
      const detail = 'The server calls the transaction malformed.';
      const failure = { code: 'rejected_by_provider', detail, providerCode: result } as const;
      return { kind: 'refused', retryable: false, failure, evidence };
    }
    const detail = SUBMISSION_FAULTS[result];
    return { kind: 'pending', tentative: true, evidence, fault: detail ? { detail } : undefined };
  }

  async lookUp(transfer: Transfer): Promise<Observation> {
    try {
      const view = await this.ledger.view();
      const fault = this.networkFault(view, transfer);
      if (fault) return { kind: 'unclear', reason: fault.detail, fault };
      const { history, pollMs, maxFee } = this;
      return await outcomeOf(transfer, { view, history, pollMs, maxFee });
    } catch (error) {
      return { ...noAnswer(error), fault: this.faultOf(error) };
    }
  }

  async list(period: Period, cursor: string | null) {
    const book = new Book(this.server, this.history, this.address);
    return book.page(period, cursor, await this.viewNow());
  }

  async balances(): Promise<Money[]> {
    const { account } = await this.viewNow();
    return [{ currency: XRP, amount: account?.balance ?? 0n }];
  }

  async inspect(): Promise<object> {
    const view = await this.ledger.view();
    const { account, spendable } = view;
    const fault = wrongNetwork(view, this.networkId) ?? outOfStep(view) ?? this.signerFault(view);
    const empty = spendable <= goingFee(view) ? 'The account has nothing above its reserve.' : null;
    return {
      address: this.address,
      network_id: view.networkId,
      validated_ledger: view.index,
      complete_ledgers: view.held.map(({ first, last }) => `${first}-${last}`).join(','),
      funds: [
        {
          currency: XRP,
          balance: String(account?.balance ?? 0n),
          reserve: String(view.reserve),
          spendable: String(spendable > 0n ? spendable : 0n),
        },
      ],
      fee: String(goingFee(view)),
      validated_sequence: account?.sequence ?? null,
      next_sequence: account ? view.frontier : null,
      blocked_by: fault?.detail ?? empty,
    };
  }

  private async prepareOn(view: View, transfer: Transfer, purpose: Purpose) {
    const sequence = sequenceOf(transfer.attempts);
    const serverFault = this.networkFault(view, transfer) ?? outOfStep(view);
    if (serverFault) return blocked(serverFault);
    if (purpose === 'presumed') {
      return { kind: 'prepared', plan: presumedPlan(view, sequence) } as const;
    }

    const signerFault = this.signerFault(view);
    if (signerFault) return blocked(signerFault);
    if (sequence !== undefined) return this.signer.again(transfer, purpose, view, sequence);
    if (purpose === 'abandon') throw new Error('A payout with no Sequence has nothing to abandon.');
    return this.prepareFirst(view, transfer);
  }

  private async prepareFirst(view: View, transfer: Transfer): Promise<Unsigned | Refused> {
    const { address } = transfer.instrument as Destination;
    const detail = objectionOf(await this.server.account(address, 'current'), transfer, view);
    if (detail) {
      return {
        kind: 'refused',
        retryable: false,
        failure: { code: 'invalid_destination', detail },
      };
    }
    return {
      kind: 'unsigned',
      unspentFrom: view.frontier,
      sign: (next, reserved) =>
        Promise.resolve(this.signer.first(transfer, view, next, reserved.get(XRP) ?? 0n)),
    };
  }

  /** A payout stays on the network of its first attempt, even where the settings name none. */
  private networkFault(view: View, { attempts }: Transfer): ConnectionFault | undefined {
    return wrongNetwork(view, this.networkId ?? attempts.map(planOf)[0]?.notes.network_id);
  }

  private signerFault(view: View): ConnectionFault | undefined {
    return cannotSign(view, this.address, this.maxFee);
  }

  private faultOf(error: unknown): ConnectionFault | undefined {
    if (error instanceof AccessDenied) return { detail: error.message };
    return this.failedLooks >= OUTAGE_LOOKS
      ? { detail: `The server at rpc_url cannot be used. ${noAnswer(error).reason}` }
      : undefined;
  }

  private async look(): Promise<View> {
    try {
      const view = await look(this.server, this.address);
      this.failedLooks = 0;
      return view;
    } catch (error) {
      this.failedLooks += 1;
      throw error;
    }
  }

  /** Reconciliation compares with what is stored now, which a shared view may be older than. */
  private async viewNow(): Promise<View> {
    const view = await look(this.server, this.address);
    const fault = wrongNetwork(view, this.networkId);
    if (fault) throw new RailError(fault.detail);
    return view;
  }
}
