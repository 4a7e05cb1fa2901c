import { STATUS_CODES } from 'node:http';
import { STATUSES } from '../../payments/machine/statuses.js';
import { PROBLEMS, type ProblemCode } from '../../platform/http/problem-codes.js';
import type { FieldError } from '../../platform/http/problem.js';
import * as shape from '../../platform/reference/shape.js';
import { headers, type HeaderName } from './headers.js';

const CODES = Object.keys(PROBLEMS) as ProblemCode[];

const FIELD_ERROR = shape.object<FieldError>({
  field: shape.text('amount'),
  detail: shape.text('is required.'),
});

const PROBLEM = new shape.Model<object>('Problem', 'An error, as in RFC 9457.', {
  type: shape.oneOf(['about:blank']),
  title: shape.text('Bad Request'),
  status: shape.count.like(400),
  code: shape.oneOf(CODES).about('What a program should act on.'),
  detail: shape.text('amount is required.').about('For people. Its wording may change.'),
  retryable: shape.boolean.about('Whether the same request, with the same key, can succeed later.'),
  request_id: shape.id('req'),
  errors: shape.list(FIELD_ERROR).optional(),
  resource_id: shape.anyId.optional().about('The object that stands in the way.'),
  resource_status: shape.oneOf(STATUSES).optional(),
  refundable_amount: shape.amount.optional(),
  limit: shape.oneOf(['max_amount', 'daily_total']).optional(),
});

/** The further members that go with a code. */
const MEMBERS: Partial<Record<ProblemCode, object>> = {
  invalid_request: { errors: [FIELD_ERROR.example] },
  duplicate_reference: { resource_id: shape.exampleId('pay'), resource_status: 'completed' },
  idempotency_key_reused: { resource_id: shape.exampleId('pay') },
  already_settled: { resource_id: shape.exampleId('set') },
  refund_exceeds_payment: { refundable_amount: '5000' },
};

function statusOf(code: ProblemCode): number {
  return PROBLEMS[code][0];
}

function isRetryable(code: ProblemCode): boolean {
  return statusOf(code) >= 429 || code === 'request_in_progress';
}

function exampleOf(code: ProblemCode) {
  const [status, detail] = PROBLEMS[code];
  const particulars = { title: STATUS_CODES[status], status, code, detail };
  const value = { ...(PROBLEM.example as object), ...particulars, retryable: isRetryable(code) };
  return { value: { ...value, ...MEMBERS[code] } };
}

function responseOf(codes: ProblemCode[]) {
  const names: HeaderName[] = ['Request-Id'];
  if (codes.some(isRetryable)) names.push('Retry-After');
  if (codes.includes('unauthorized')) names.push('WWW-Authenticate');
  return {
    description: codes.map((code) => `- \`${code}\`: ${PROBLEMS[code][1]}`).join('\n'),
    headers: headers(names),
    content: {
      'application/problem+json': {
        schema: { allOf: [PROBLEM.schema, { properties: { code: { enum: codes } } }] },
        examples: Object.fromEntries(codes.map((code) => [code, exampleOf(code)])),
      },
    },
  };
}

/** The error responses of all routes. Those with the same codes are written once. */
export class Refusals {
  readonly components: Record<string, object> = {};

  /** One route's error responses, by status. */
  responses(possible: ProblemCode[]): Record<number, object> {
    const codes = CODES.filter((code) => possible.includes(code));
    const responses: Record<number, object> = {};
    for (const status of new Set(codes.map(statusOf))) {
      const ofStatus = codes.filter((code) => statusOf(code) === status);
      const name = ofStatus.join('-');
      this.components[name] ??= responseOf(ofStatus);
      responses[status] = { $ref: `#/components/responses/${name}` };
    }
    return responses;
  }
}
