import { approve, cancel, resolve } from '../../src/payments/machine/commands.js';
import { begin, expire, nextStep } from '../../src/payments/machine/next-step.js';
import { observe } from '../../src/payments/machine/state-machine.js';

const MONEY = { amount: 1000n, currency: 'USD' };
const FAILURE = { code: 'declined', detail: 'No.' };
const TIMEOUT_MS = 5_000;
const KEY_LIFE_MS = 60_000;

/**
 * One operation, the state machine, and an honest but unreliable provider that knows the truth.
 * A `plain` provider never deduplicates, and drops a request that arrives past its expiry. A `keyed`
 * one ignores a repeat while its key is in force, never proves absence, and can call a transfer off.
 */
export class World {
  now = 1_000_000;
  paused = false;
  /** What the provider holds: `pending`, `completed`, `declined` or `abandoned`. */
  transfers = [];
  /** Requests that are still somewhere in the network. */
  delayed = [];
  decisions = [];

  constructor({ provider, held, deadlineMs }) {
    this.keyed = provider === 'keyed';
    this.approved = !held;
    const operation = {
      ...MONEY,
      kind: 'payout',
      status: held ? 'held' : 'accepted',
      version: 1,
      progress: {},
      deadline: new Date(this.now + deadlineMs),
      ...{ providerId: null, details: null, nextAction: null, feeAmount: null, feeCurrency: null },
    };
    this.state = { operation, attempts: [] };
    this.backup = this.state;
  }

  get context() {
    const rail = { canAbandon: this.keyed, serialRefunds: false };
    return { now: this.now, random: () => 0.5, retryBaseMs: 1000, rail, paused: this.paused };
  }

  get effects() {
    return this.transfers.filter(({ status }) => status === 'pending' || status === 'completed');
  }

  commit(decision) {
    if (!decision || decision.denied) return;
    this.decisions.push(decision);
    this.state = { operation: decision.operation, attempts: decision.attempts };
  }

  /** One turn of a worker. `luck` says what becomes of its call. */
  work(luck) {
    const step = nextStep(this.state, this.context);
    if (step.kind === 'expire') this.commit(expire(this.state, this.context));
    if (step.kind === 'look_up')
      this.hear(luck.answer === 'heard' ? this.lookUp() : this.noise(luck), 'look_up');
    if (step.kind !== 'attempt') return;

    const answerBy = this.now + TIMEOUT_MS;
    const keyEnds =
      this.state.attempts.find(({ voidedAt }) => !voidedAt)?.plan.repeatableUntil ??
      this.now + KEY_LIFE_MS;
    const plan = this.keyed
      ? { answerBy, repeatableUntil: keyEnds }
      : { answerBy, expiry: answerBy, quietAt: answerBy };
    const attempt = {
      number: this.state.attempts.length + 1,
      purpose: step.purpose,
      plan,
      voidedAt: null,
    };
    this.commit(begin(this.state, attempt, undefined, this.context));
    if (step.purpose === 'presumed') return;

    const request = { attempt, sentAt: this.now, result: luck.result };
    if (luck.request === 'delayed') this.delayed.push(request);
    const answer = luck.request === 'arrives' ? this.receive(request) : undefined;
    if (luck.answer !== 'worker dies')
      this.hear(answer && luck.answer === 'heard' ? answer : this.noise({}), attempt);
  }

  hear(observation, source) {
    this.commit(observe(this.state, observation, source, this.context));
  }

  noise({ answer }) {
    return { kind: answer === 'no look-up' ? 'unknowable' : 'unclear', reason: 'Noise.' };
  }

  receive({ attempt, sentAt, result }) {
    const refused = { kind: 'refused', retryable: result !== 'rejected', failure: FAILURE };
    if (result === 'busy' || result === 'rejected' || this.now > (attempt.plan.expiry ?? Infinity))
      return refused;
    const [first] = this.transfers;
    if (attempt.purpose === 'abandon') {
      if (!first) this.transfers.push({ status: 'abandoned' });
      else if (first.status === 'pending') first.status = 'abandoned';
    } else if (!(this.keyed && first && (first.status === 'abandoned' || sentAt < first.keyEnds))) {
      this.transfers.push({ status: result, keyEnds: attempt.plan.repeatableUntil });
    }
    return this.lookUp();
  }

  lookUp() {
    const transfer = this.transfers.at(-1);
    if (transfer) return { kind: transfer.status, money: MONEY, failure: FAILURE };
    return this.keyed ? { kind: 'repeatable' } : { kind: 'absent', asOf: this.now };
  }

  happen(event) {
    switch (event.type) {
      case 'work':
        return this.work(event);
      case 'wait':
        return (this.now += event.ms);
      case 'delayed request arrives':
        return this.delayed.length > 0 && this.receive(this.delayed.shift());
      case 'provider decides':
        return this.effects
          .filter(({ status }) => status === 'pending')
          .forEach((each) => (each.status = event.status));
      case 'cancel':
        return this.commit(cancel(this.state, this.context));
      case 'approve':
        this.approved ||= this.state.operation.status === 'held';
        return this.commit(approve(this.state, this.context));
      case 'careless operator':
        return this.commit(
          resolve(this.state, { outcome: event.outcome }, this.lookUp(), this.context),
        );
      case 'pause':
        return (this.paused = !this.paused);
      case 'backup':
        return (this.backup = this.state);
      case 'restore':
        return this.restore();
    }
  }

  /** Only the plain provider can prove anything about attempts that were forgotten. */
  restore() {
    if (this.keyed || !this.backup || this.backup.operation.endedAt) return;
    const { operation, attempts } = this.backup;
    this.state = {
      attempts,
      operation: { ...operation, progress: { ...operation.progress, restored: true } },
    };
  }
}
