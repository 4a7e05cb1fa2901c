import { randomBytes } from 'node:crypto';
import { MerchantApi, OperatorApi } from './api.js';
import { ADMIN_KEY, createDatabase } from './database.js';
import { HttpProvider } from './http-provider.js';
import { payonce, PayonceProcess } from './process.js';

/** A database with `payonce serve` processes on it. Calls go to the first process that is alive. */
export class System {
  processes = [];
  cleanUps = [];
  admin = new OperatorApi(() => this.url, ADMIN_KEY);

  async start({ env = {}, roles = undefined, database = undefined } = {}) {
    this.database = database ?? (await createDatabase());
    if (!database) this.onStop(() => this.database.drop());
    this.env = {
      DATABASE_URL: this.database.url,
      PORT: '0',
      PAYONCE_SECRET_KEY: randomBytes(32).toString('base64'),
      PAYONCE_RETRY_BASE: '50ms',
      ...env,
    };
    await this.spawn({ roles });
    return this;
  }

  get server() {
    return (
      this.processes.find(({ child }) => child.exitCode === null && !child.killed) ??
      this.processes[0]
    );
  }

  get url() {
    return this.server.url;
  }

  /** One more process on the same database. */
  spawn({ env = {}, roles = 'api,relay,worker' } = {}) {
    const process = new PayonceProcess(['serve', '--roles', roles], { ...this.env, ...env });
    this.processes.push(process);
    return process.listening();
  }

  /** Runs a command, such as `restored`, on the same database. */
  run(...args) {
    return payonce(args, this.env);
  }

  /** A new merchant, with one connection if it is given. */
  async merchant(connection = undefined) {
    const { id, api_key } = await this.admin.create('/admin/merchants', { name: 'Shop' });
    const merchant = Object.assign(new MerchantApi(() => this.url, api_key), { id });
    if (connection) {
      const path = `/admin/merchants/${id}/connections`;
      merchant.connection = await this.admin.create(path, { name: 'main', ...connection });
    }
    return merchant;
  }

  /** A new merchant on the `http` rail, with a provider of its own as `.provider`. */
  async shop({ settings = {}, ...connection } = {}) {
    const provider = await new HttpProvider().start();
    this.onStop(() => provider.stop());
    const merchant = await this.merchant({
      rail: 'http',
      settings: { ...provider.settings(), ...settings },
      ...connection,
    });
    return Object.assign(merchant, { provider });
  }

  async operator(role, name = role) {
    const { id, api_key } = await this.admin.create('/admin/operators', { name, role });
    return Object.assign(new OperatorApi(() => this.url, api_key), { id });
  }

  onStop(cleanUp) {
    this.cleanUps.unshift(cleanUp);
  }

  async stop() {
    await Promise.all(this.processes.map((process) => process.stop()));
    for (const cleanUp of this.cleanUps.splice(0)) await cleanUp();
  }
}

/** One system for all the tests of a file or a `describe`. Each test makes its own merchant. */
export function useSystem(options = {}) {
  const system = new System();
  beforeAll(() => system.start(options));
  afterAll(() => system.stop());
  return system;
}
