import type { Account, Connection, Limits } from '../api/types';
import { editableMoney, parseMoney } from '../money';
import type { Field } from '../ui/field';
import { titleOf } from '../words';
import { jsonField, type Action } from './action';

const secret = (name: string): Field => ({ name, label: name, type: 'password' });
const plain = (name: string): Field => ({ name, label: name });

/** The settings that each rail cannot do without, under the names that its page gives them. */
const RAILS: Record<string, Field[]> = {
  http: [plain('url'), secret('token')],
  stripe: [secret('secret_key'), { ...secret('webhook_secret'), optional: true }],
  toss: [secret('secret_key')],
  ethereum: [plain('rpc_url'), plain('chain_id'), secret('private_key')],
  xrpl: [plain('rpc_url'), secret('seed')],
};

export const LIMITS = ['max_amount', 'approval_above', 'daily_total'] as const;

const TIME_ZONE: Field = {
  name: 'timezone',
  label: 'Time zone',
  hint: 'Where its days end in statements and settlements, such as Asia/Seoul.',
};

export function addConnection(merchant: Account): Action {
  return {
    label: 'Add connection',
    subject: merchant.name,
    effect: 'Joins this merchant to an account on a rail. Which account it is can never change.',
    path: `/merchants/${merchant.id}/connections`,
    role: 'admin',
    reasonless: true,
    opensResult: true,
    fields: ({ rail = 'http' }) => [
      { name: 'name', label: 'Name', hint: 'What the merchant calls it in a payment.' },
      { name: 'rail', label: 'Rail', choices: Object.keys(RAILS).map((name) => [name, name]) },
      ...(RAILS[rail] ?? []),
      { name: 'more', label: 'Other settings, as JSON', type: 'textarea', optional: true },
      { ...TIME_ZONE, initial: 'UTC' },
    ],
    body: ({ name, rail, timezone, more, chain_id, ...settings }) => ({
      name,
      rail,
      timezone,
      settings: {
        chain_id: chain_id && Number(chain_id),
        ...settings,
        ...jsonField('Other settings', more),
      },
    }),
  };
}

function changeOf({ id, name }: Connection) {
  return { subject: name, path: `/connections/${id}`, method: 'PATCH' } as const;
}

export function pauseOrResume(connection: Connection): Action {
  const { paused } = connection;
  return {
    ...changeOf(connection),
    label: paused ? 'Resume' : 'Pause',
    effect: paused
      ? 'Sends everything that has been waiting on this connection.'
      : 'Stops sends. Payments are still accepted and looked up, and their deadlines still run.',
    grave: true,
    body: () => ({ paused: !paused }),
  };
}

export function recheckUnknown({ id, name }: Connection): Action {
  return {
    label: 'Recheck all unknown',
    subject: name,
    effect: 'Asks the rail about each unknown payment and refund, paced behind new payments.',
    path: `/connections/${id}/recheck`,
  };
}

export function editSettings(connection: Connection): Action {
  const secrets = (RAILS[connection.rail] ?? []).filter(({ type }) => type === 'password');
  return {
    ...changeOf(connection),
    label: 'Change settings',
    effect: 'Changes what you fill in and keeps the rest. The account itself cannot change.',
    role: 'admin',
    fields: [
      ...secrets.map((field) => ({ ...field, optional: true })),
      { name: 'more', label: 'Other settings, as JSON', type: 'textarea', optional: true },
      { ...TIME_ZONE, initial: connection.timezone },
    ],
    body: ({ timezone, more, reason: _reason, ...settings }) => ({
      timezone,
      settings: { ...settings, ...jsonField('Other settings', more) },
    }),
  };
}

/** For a currency that has limits already, or without one for a new currency. */
export function setLimits(connection: Connection, known?: string): Action {
  const { limits, assets } = connection;
  const current = limits[known ?? ''] ?? {};
  return {
    ...changeOf(connection),
    label: known ? 'Change limits' : 'Add limits',
    effect: `Sets the limits for ${known ?? 'a currency'}. An empty one does not apply, except that payouts are refused without a daily total.`,
    role: 'admin',
    fields: [
      ...(known ? [] : [{ name: 'currency', label: 'Currency' }]),
      ...LIMITS.map((name) => ({
        name,
        label: titleOf(name),
        initial: editableMoney(current[name], known ?? '', assets),
        optional: true,
      })),
    ],
    body: (values) => {
      const currency = known ?? values.currency?.toUpperCase() ?? '';
      if (!known && currency in limits) throw new Error(`${currency} has limits. Change those.`);
      const changed: Limits = {};
      for (const name of LIMITS) {
        changed[name] = values[name] && parseMoney(values[name], currency, assets);
      }
      return { limits: { ...limits, [currency]: changed } };
    },
  };
}
