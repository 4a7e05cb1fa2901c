import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';

import { createInterface } from 'node:readline';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { getAddress, numberToHex, pad } from 'viem/utils';
import { anvilBinary } from '../../support/anvil-binary.js';
import { eventually } from '../../support/eventually.js';
import { FROZEN_SLOT, tokenCode } from './tokens.js';

export const CHAIN_ID = 31337;
export const ETHER = 10n ** 18n;
export const GWEI = 10n ** 9n;

export function newAddress() {
  return getAddress(`0x${randomBytes(20).toString('hex')}`);
}

/** A real Ethereum node on loopback. It makes a block only when it is told to. */
export class Anvil {
  /** A block is final once `finality` more have followed it. It keeps `states` blocks' state. */
  async start({ finality = 4, states = 100_000 } = {}) {
    this.finality = finality;
    this.child = spawn(
      anvilBinary(),
      [
        ...['--host', '127.0.0.1', '--port', '0', '--accounts', '1', '--threads', '1'],
        ...['--no-mining', '--slots-in-an-epoch', String(finality / 2)],
        ...['--prune-history', String(states)],
      ],
      { stdio: ['ignore', 'pipe', 'inherit'] },
    );
    this.exited = once(this.child, 'close');
    for await (const line of createInterface({ input: this.child.stdout })) {
      const [, address] = /Listening on (\S+)/.exec(line) ?? [];
      if (!address) continue;
      this.url = `http://${address}`;
      break;
    }
    if (!this.url) throw new Error('Anvil ended before it listened.');
    this.child.stdout.resume();
    return this;
  }

  async stop() {
    clearTimeout(this.timer);
    this.stopped = true;
    this.child.kill('SIGKILL');
    await this.exited;
  }

  async call(method, ...params) {
    const answer = await fetch(this.url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });
    const { result, error } = await answer.json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  mine(blocks = 1) {
    return this.call('anvil_mine', numberToHex(blocks));
  }

  /** Mines what is in the pool, and makes it final. */
  finalize() {
    return this.mine(this.finality + 1);
  }

  /** Makes blocks by itself, until it is stopped. */
  keepMining() {
    const again = () => this.stopped || this.keepMining();
    this.timer = setTimeout(() => this.mine().then(again, again), 100);
  }

  /** Makes blocks until `check` passes. */
  mineUntil(check) {
    return eventually(async () => {
      await this.mine();
      return check();
    });
  }

  /** Replaces the last blocks with empty ones. Their transactions do not return to the pool. */
  reorganise(depth) {
    return this.call('anvil_reorg', depth, []);
  }

  async setBaseFee(wei) {
    await this.call('anvil_setNextBlockBaseFeePerGas', numberToHex(wei));
    await this.mine();
  }

  async newWallet(wei = 10n * ETHER) {
    const key = generatePrivateKey();
    const wallet = { key, ...privateKeyToAccount(key) };
    await this.fund(wallet.address, wei);
    return wallet;
  }

  fund(address, wei) {
    return this.call('anvil_setBalance', address, numberToHex(wei));
  }

  /** A token, all of which `owner` holds. */
  async newToken(behaviour, owner, amount) {
    const address = newAddress();
    await this.call('anvil_setCode', address, tokenCode(behaviour));
    await this.call('anvil_setStorageAt', address, pad(owner), pad(numberToHex(amount)));
    return address;
  }

  freeze(token) {
    return this.call('anvil_setStorageAt', token, FROZEN_SLOT, pad('0x1'));
  }

  /** Of ETH, or of a token. */
  async balanceOf(address, token = undefined) {
    return BigInt(
      await (token
        ? this.call('eth_getStorageAt', token, pad(address), 'latest')
        : this.call('eth_getBalance', address, 'latest')),
    );
  }

  async nonceOf({ address }, block = 'latest') {
    return Number(await this.call('eth_getTransactionCount', address, block));
  }

  /** Sends with a wallet's key, as another program would. */
  async sendAs(wallet, fields) {
    const signed = await wallet.signTransaction({
      chainId: CHAIN_ID,
      gas: 21_000n,
      maxFeePerGas: 50n * GWEI,
      maxPriorityFeePerGas: 10n * GWEI,
      ...fields,
    });
    return this.call('eth_sendRawTransaction', signed);
  }

  /** The transactions that wait to be mined. */
  async pool() {
    const { pending, queued } = await this.call('txpool_content');
    return [pending, queued].flatMap(Object.values).flatMap(Object.values);
  }

  /** Waits until the pool has so many transactions, and gives them. */
  pooled(count = 1) {
    return eventually(async () => {
      const pool = await this.pool();
      expect(pool).toHaveLength(count);
      return pool;
    });
  }
}
