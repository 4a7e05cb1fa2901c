import type { ConnectionFault } from '../observation.js';
import type { Account, LedgerServer, Network } from './ledger-server.js';

const DISABLED_MASTER_KEY = 0x0010_0000;
/** Ledgers close every three to five seconds, so one this old is well behind the network. */
const MAX_LEDGER_AGE_SECONDS = 30;
/** The load can rise between a look and a submission. */
const FEE_CUSHION = 1.2;

/** One look at the ledger, as it concerns the signer. */
export interface View extends Network {
  /** When the look began, in epoch ms. */
  at: number;
  /** The signer in the validated ledger. Undefined until someone has funded it. */
  account?: Account;
  /** The first Sequence that is not validated, in the open ledger or in the queue. */
  frontier: number;
  /** What the signer has above its reserve, once all before the frontier is paid for. */
  spendable: bigint;
  reserve: bigint;
}

export async function look(server: LedgerServer, address: string): Promise<View> {
  const at = Date.now();
  const network = await server.network();
  const [account, open] = await Promise.all([
    server.account(address, network.index),
    server.account(address, 'current'),
  ]);

  let frontier = Math.max(account?.sequence ?? 0, open?.sequence ?? 0);
  while (open?.queued.includes(frontier)) frontier += 1;
  const reserve = network.baseReserve + network.ownerReserve * BigInt(open?.ownerCount ?? 0);
  const spendable = open ? open.balance - open.queuedCost - reserve : 0n;
  return { ...network, at, account, frontier, spendable, reserve };
}

/** What it costs to enter the open ledger now. A lower fee waits in the server's queue. */
export function lowestFee({ baseFee, loadFactor }: View): bigint {
  return BigInt(Math.ceil(Number(baseFee) * loadFactor));
}

/** What a transaction offers, unless `max_fee` is lower. */
export function goingFee(view: View): bigint {
  return BigInt(Math.ceil(Number(lowestFee(view)) * FEE_CUSHION));
}

/** Another network's "not found" would pass for proof. */
export function wrongNetwork(view: View, expected: unknown): ConnectionFault | undefined {
  return typeof expected === 'number' && expected !== view.networkId
    ? { detail: `The server at rpc_url is on network ${view.networkId}, not ${expected}.` }
    : undefined;
}

/** An expiry that is counted from an old ledger may have passed already. */
export function outOfStep({ inStep, ageSeconds }: View): ConnectionFault | undefined {
  return inStep && ageSeconds <= MAX_LEDGER_AGE_SECONDS
    ? undefined
    : { detail: 'The server at rpc_url is not in step with the network.' };
}

/** Why nothing that the signer signs could reach a ledger. */
export function cannotSign(
  { account, baseFee }: View,
  address: string,
  maxFee: bigint,
): ConnectionFault | undefined {
  if (!account) return { detail: `The account ${address} does not exist yet. Fund it.` };
  if (account.flags & DISABLED_MASTER_KEY) {
    return { detail: `The account ${address} has disabled the key that this connection holds.` };
  }
  return baseFee > maxFee
    ? { detail: `The network's base fee is ${baseFee} drops, which is above max_fee.` }
    : undefined;
}
