import type { ApiKey } from '../api/types';
import { choicesOf } from '../ui/field';
import type { Action } from './action';

const creating = { role: 'admin', reasonless: true } as const;
const NAME = { name: 'name', label: 'Name' };

export const ADD_MERCHANT: Action = {
  ...creating,
  label: 'Add merchant',
  effect: 'Makes a merchant and its first API key.',
  path: '/merchants',
  fields: [NAME],
  opensResult: true,
};

export const ADD_OPERATOR: Action = {
  ...creating,
  label: 'Add operator',
  effect:
    'Makes an operator and their first key. A viewer reads, an operator also acts, and an admin also manages accounts.',
  path: '/operators',
  fields: [
    NAME,
    { name: 'role', label: 'Role', choices: choicesOf(['viewer', 'operator', 'admin']) },
  ],
};

export function addKey(ownerPath: string): Action {
  return {
    ...creating,
    label: 'Add key',
    effect: 'Makes another key. The others go on working.',
    path: `${ownerPath}/keys`,
  };
}

export function revokeKey({ id, last_four }: ApiKey): Action {
  return {
    label: 'Revoke',
    subject: `The key that ends in ${last_four}`,
    effect: 'Refuses this key for good, within a second. Whoever still uses it is locked out.',
    path: `/keys/${id}/revoke`,
    role: 'admin',
    grave: true,
  };
}
