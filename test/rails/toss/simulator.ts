import { randomBytes } from 'node:crypto';
import { serveHttp } from '../../support/http-server.js';
import { error, TossAccount } from './account.js';

export const newSecretKey = () => `test_sk_${randomBytes(14).toString('hex')}`;

/**
 * Toss Payments' API over HTTP: authentication, routes and idempotency keys. A test can replace
 * `onConfirm`, `onCancel`, `onRead` or `onList`. Each gets the normal behaviour as a function, and the
 * request's body. What the first two answer is stored under the idempotency key, like any answer.
 */
export class TossSimulator {
  secretKey = newSecretKey();
  account = new TossAccount();
  accounts = new Map([[this.secretKey, this.account]]);
  answers = new Map();
  confirms = [];
  cancels = [];
  /** Toss does not say whether it replays a 5xx. */
  replaysServerErrors = true;
  onConfirm = (apply) => apply();
  onCancel = (apply) => apply();
  onRead = (answer) => answer();
  onList = (answer) => answer();

  async start() {
    const trace = { 'x-tosspayments-trace-id': 'trace-1' };
    const traced = async (request) => {
      const reply = await this.route(request);
      return Array.isArray(reply) ? [reply[0], reply[1], trace] : reply;
    };
    return Object.assign(this, await serveHttp(traced));
  }

  /** Another secret key, for this account unless another is given. */
  issueKey(account = this.account) {
    const key = newSecretKey();
    this.accounts.set(key, account);
    return key;
  }

  route({ method, path, query, headers, text }) {
    const credentials = atob(headers.authorization?.replace(/^Basic /, '') ?? '');
    if (!credentials.endsWith(':')) return error(403, 'INCORRECT_BASIC_AUTH_FORMAT');
    const account = this.accounts.get(credentials.slice(0, -1));
    if (!account) return error(401, 'UNAUTHORIZED_KEY');

    const [, , resource, encodedKey = '', action] = path.split('/');
    const paymentKey = decodeURIComponent(encodedKey);
    if (method === 'GET') {
      if (resource === 'payments') return this.onRead(() => account.read(paymentKey));
      return this.onList(() => account[resource](Object.fromEntries(query)), resource);
    }

    const body = JSON.parse(text);
    const key = headers['idempotency-key'];
    (action ? this.cancels : this.confirms).push({ key, ...body });
    const run = action
      ? () => this.onCancel(() => account.cancel(paymentKey, body), body)
      : () => this.onConfirm(() => account.confirm(body), body);
    // The body is not part of the match, and the secret key is.
    return key === undefined ? run() : this.once(`${credentials} ${path} ${key}`, run);
  }

  async once(match, run) {
    if (this.answers.has(match)) return this.answers.get(match);
    this.answers.set(match, error(409, 'IDEMPOTENT_REQUEST_PROCESSING'));
    const answer = await run();
    this.answers.set(match, answer);
    if (answer[0] >= 500 && !this.replaysServerErrors) this.answers.delete(match);
    return answer;
  }
}
