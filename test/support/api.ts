import { randomUUID } from 'node:crypto';
import supertest from 'supertest';
import { eventually } from './eventually.js';
import { checkAnswer } from './reference.js';

/**
 * Calls the API with one API key. Each method gives a supertest request, whose answer is checked
 * against the API reference.
 */
export class Api {
  check = checkAnswer;

  constructor(urlOf, key) {
    this.urlOf = urlOf;
    this.key = key;
  }

  /** The same caller, at another process. */
  at(process) {
    return Object.assign(Object.create(this), { urlOf: () => process.url });
  }

  call(method, path) {
    const request = supertest(this.urlOf())[method](path);
    return request
      .set('Authorization', `Bearer ${this.key}`)
      .on('response', (response) => this.check(method, path, response));
  }

  get(path, query = {}) {
    return this.call('get', path).query(query);
  }

  /** Under a new idempotency key unless one is given. Null sends none. */
  post(path, body = {}, key = randomUUID()) {
    const request = this.call('post', path).type('json').send(body);
    return key === null ? request : request.set('Idempotency-Key', key);
  }

  patch(path, body) {
    return this.call('patch', path).send(body);
  }

  /** The body of a GET that must succeed. */
  async read(path, query = {}) {
    return bodyOf(await this.get(path, query), 200);
  }

  /** The body of a POST that must create something. */
  async create(path, body = {}) {
    return bodyOf(await this.post(path, body), 201);
  }
}

function bodyOf({ status, body }, expected) {
  if (status !== expected)
    throw new Error(`Expected ${expected}, got ${status}: ${JSON.stringify(body)}`);
  return body;
}

function pathOf({ id }) {
  return `/${id.startsWith('ref_') ? 'refunds' : 'payments'}/${id}`;
}

export class MerchantApi extends Api {
  pay(fields = {}) {
    return this.create('/payments', { amount: '1000', currency: 'USD', ...fields });
  }

  refund(payment, amount, fields = {}) {
    return this.create(`/payments/${payment.id}/refunds`, { amount, ...fields });
  }

  current(operation) {
    return this.read(pathOf(operation));
  }

  /** Waits for a payment or refund to have a status. Ending in another fails the test at once. */
  async reaches(operation, status) {
    const latest = await eventually(async () => {
      const now = await this.current(operation);
      if (!now.ended_at) expect(now).toMatchObject({ status });
      return now;
    });
    expect(latest).toMatchObject({ status, ...(status === 'failed' ? {} : { failure: null }) });
    return latest;
  }

  async paid(fields = {}) {
    return this.reaches(await this.pay(fields), 'completed');
  }
}

export class OperatorApi extends Api {
  async timeline(payment) {
    return (await this.read(`/admin/payments/${payment.id}/timeline`)).data;
  }

  /** A manual action, such as `recheck` or `resolve`. */
  act(operation, action, fields = {}) {
    return this.post(`/admin${pathOf(operation)}/${action}`, { reason: 'A test.', ...fields });
  }

  async openCases(filters = {}) {
    return (await this.read('/admin/cases', { status: 'open', limit: 100, ...filters })).data;
  }

  /** Waits for exactly one open case that matches the filters. */
  caseOpens(filters) {
    return eventually(async () => {
      const cases = await this.openCases(filters);
      expect(cases).toHaveLength(1);
      return cases[0];
    });
  }

  pause(connection, paused = true) {
    return this.patch(`/admin/connections/${connection.id}`, { paused }).expect(200);
  }
}
