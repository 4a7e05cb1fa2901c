import { OPERATOR_ROLES } from '../platform/http/caller.js';
import {
  anyId,
  exampleId,
  id,
  Model,
  oneOf,
  page,
  text,
  time,
  type ViewOf,
} from '../platform/reference/shape.js';
import type { apiKeyView } from './api-key.entity.js';
import type { merchantView } from './merchant.entity.js';
import type { operatorView } from './operator.entity.js';

export const MERCHANT = new Model<ViewOf<typeof merchantView>>(
  'Merchant',
  'An owner of payments.',
  {
    id: id('mer'),
    name: text('Book shop'),
    created_at: time,
  },
);

const identity = { id: id('opr'), name: text('on-call'), role: oneOf(OPERATOR_ROLES) };

export const CALLER = new Model<object>('Caller', 'The operator whose key was sent.', identity);

export const OPERATOR = new Model<ViewOf<typeof operatorView>>('Operator', 'A user of /admin.', {
  ...identity,
  created_at: time,
});

export const API_KEY = new Model<ViewOf<typeof apiKeyView>>('ApiKey', 'A key, less its secret.', {
  id: id('key'),
  owner_id: anyId.like(exampleId('mer')).about("A merchant's or an operator's id."),
  last_four: text('x7Qa'),
  created_at: time,
  revoked_at: time.orNull(),
});

function withSecret({ name, fields }: { name: string; fields: object }): Model<object> {
  return new Model<object>(`New${name}`, `A new ${name}, with the key that is shown only here.`, {
    ...fields,
    api_key: text().optional().like('…x7Qa').about('A replay after the replay TTL lacks it.'),
  });
}

export const NEW_MERCHANT = withSecret(MERCHANT);
export const NEW_OPERATOR = withSecret(OPERATOR);
export const NEW_API_KEY = withSecret(API_KEY);

export const MERCHANTS = page(MERCHANT);
export const OPERATORS = page(OPERATOR);
export const API_KEYS = page(API_KEY);
