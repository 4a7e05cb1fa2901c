import { Problem } from '../../platform/http/problem.js';
import { parse } from '../../platform/input/parse.js';
import type { Money } from '../../platform/money.js';
import { RpcError } from '../chain/json-rpc.js';
import type { Observation } from '../observation.js';
import { noAnswer } from '../provider-call.js';
import type {
  Attempt,
  OpenRail,
  Order,
  Period,
  Purpose,
  Rail,
  RailProfile,
  Transfer,
} from '../rail.js';
import { Assets } from './assets.js';
import { ChainWatcher, faultIn, type ChainView } from './chain-view.js';
import { EthereumNode } from './ethereum-node.js';
import { Destination, ETH, readSettings, type EthereumSettings } from './ethereum-settings.js';
import { PLAIN_TRANSFER_GAS, priceCap } from './fees.js';
import { History } from './history.js';
import { overMaxFee, Preparer } from './preparer.js';
import { pending, Tracker } from './tracker.js';

const ETH_DECIMALS = 18;
const DEFAULT_DEADLINE_MS = 24 * 3_600_000;
/** Signing takes turns anyway, and hosted nodes limit how many calls they take at once. */
const CONCURRENCY = 32;
/** Local nodes, Holesky, Hoodi and Sepolia. Any other chain is taken to carry real money. */
const TEST_CHAINS = new Set([1337, 31337, 17000, 560048, 11155111]);

/** The node has these bytes, or a block has their nonce, perhaps through these very bytes. */
const ALREADY_TAKEN = /already known|already imported|nonce too low/i;
/** The node will not take them now. They stay valid, so this is no proof against them. */
const NOT_TAKEN =
  /underpriced|below minimum|txpool is full|less than block base fee|insufficient funds|intrinsic gas too low|exceeds the configured cap/i;

export const open: OpenRail = (settings) => new EthereumRail(readSettings(settings));

/** Payouts of ETH and ERC-20 tokens from one key. An operation's nonce is what stops a second effect. */
class EthereumRail implements Rail {
  readonly profile: RailProfile;
  private readonly node: EthereumNode;
  private readonly assets: Assets;
  private readonly chain: ChainWatcher;
  private readonly history: History;
  private readonly preparer: Preparer;
  private readonly tracker: Tracker;

  constructor(private readonly settings: EthereumSettings) {
    this.profile = profileOf(settings);
    this.node = new EthereumNode(settings.rpcUrl, settings.signer.address);
    this.assets = new Assets(settings, this.node);
    this.chain = new ChainWatcher(settings, this.node, this.assets);
    this.history = new History(this.node, this.assets);
    this.preparer = new Preparer(settings, this.node, this.assets, this.chain);
    this.tracker = new Tracker(settings, this.node, this.assets, this.chain, this.history);
  }

  check({ instrument }: Order): object {
    const { address } = parse(Destination, instrument ?? {}, 'destination.');
    const invalid = (detail: string) => Problem.invalid({ field: 'destination.address', detail });
    if (address === this.settings.signer.address) throw invalid("is the connection's own wallet.");
    for (const [code, token] of this.settings.tokens) {
      if (address === token.address) throw invalid(`is the ${code} contract, where money is lost.`);
    }
    return { address };
  }

  prepare(transfer: Transfer, purpose: Purpose) {
    return this.preparer.prepare(transfer, purpose);
  }

  /** No answer to a broadcast is ever a refusal: once signed, the bytes can be mined at any time. */
  async send(_transfer: Transfer, attempt: Attempt): Promise<Observation> {
    const { plan, signedBytes, transactionHash } = attempt;
    if (signedBytes === null) throw new Error('An attempt to send must have been signed.');
    try {
      await this.node.broadcast(signedBytes);
    } catch (error) {
      const said = error instanceof RpcError ? error.said : '';
      const [refusal] = NOT_TAKEN.exec(said) ?? [];
      if (refusal) return { kind: 'repeatable', evidence: { node_said: refusal.toLowerCase() } };
      if (!ALREADY_TAKEN.test(said)) return unclear(error);
    }
    return pending(plan.sequence, transactionHash);
  }

  lookUp(transfer: Transfer): Promise<Observation> {
    return this.tracker.lookUp(transfer).catch(unclear);
  }

  async list(period: Period, cursor: string | null) {
    return this.history.page(period, cursor, await this.chain.view());
  }

  /** At the last final block, since the ledger counts a payout only when it is final. */
  async balances(): Promise<Money[]> {
    const { number } = (await this.chain.view()).finalized;
    return Promise.all(
      [...this.profile.assets.keys()].map(async (currency) => ({
        currency,
        amount: (await this.assets.balanceAt(currency, number)) ?? 0n,
      })),
    );
  }

  async inspect(): Promise<object> {
    const { address } = this.settings.signer;
    try {
      return { address, ...(await this.conditionIn(await this.chain.view())) };
    } catch (error) {
      return { address, blockers: [noAnswer(error).reason] };
    }
  }

  private async conditionIn(view: ChainView): Promise<object> {
    const { head, finalized, market, nonces } = view;
    const funds = await Promise.all(
      [...this.profile.assets.keys()].map(async (currency) => ({
        currency,
        balance: (await view.balance(currency))?.toString() ?? null,
      })),
    );
    const blockers = funds.flatMap(({ currency, balance }) => {
      if (balance === null)
        return [`The address set for ${currency} is not a token on this chain.`];
      return balance === '0' ? [`The wallet has no ${currency}.`] : [];
    });
    if (priceCap(this.settings.maxFee, PLAIN_TRANSFER_GAS) < market.baseFee) {
      blockers.push(overMaxFee(this.settings.maxFee));
    }
    return {
      funds,
      head_block: head.number,
      finalized_block: finalized.number,
      base_fee: market.baseFee.toString(),
      next_nonce: { finalized: nonces.finalized, mined: nonces.mined, pending: nonces.pooled },
      blockers,
    };
  }
}

function unclear(error: unknown): Observation {
  return { ...noAnswer(error), fault: faultIn(error) };
}

function profileOf(settings: EthereumSettings): RailProfile {
  const { chainId, signer, maxFee, pollMs, resumeNonce } = settings;
  const tokens = [...settings.tokens];
  const account = `eip155:${chainId}`;
  return {
    kinds: ['payout'],
    livemode: !TEST_CHAINS.has(chainId),
    fiat: false,
    assets: new Map([
      [ETH, ETH_DECIMALS],
      ...tokens.map(([code, { decimals }]) => [code, decimals] as const),
    ]),
    assetIds: new Map(tokens.map(([code, { address }]) => [code, address])),
    canAbandon: true,
    serialRefunds: false,
    defaultDeadlineMs: DEFAULT_DEADLINE_MS,
    pollMs,
    concurrency: CONCURRENCY,
    account,
    signer: `${account}:${signer.address}`,
    publicSettings: {
      chain_id: chainId,
      address: signer.address,
      tokens: Object.fromEntries(tokens),
      max_fee: maxFee.toString(),
      poll_ms: pollMs,
      resume_nonce: resumeNonce,
    },
  };
}
