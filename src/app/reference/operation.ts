// One route's entry in the reference. What routes have in common follows from their decorators.

import {
  NoFields,
  type IdempotentRoute,
  type ResourceReader,
} from '../../idempotency/idempotent-route.js';
import type { Audience } from '../../merchants/access.guard.js';
import type { ProblemCode } from '../../platform/http/problem-codes.js';
import type { InputClass } from '../../platform/input/parse.js';
import type { Documentation } from '../../platform/reference/documented.js';
import { schemaNamed, type Schema } from '../../platform/reference/shape.js';
import { headers, idempotencyKey, PREFER, type HeaderName } from './headers.js';
import type { Refusals } from './refusals.js';

export interface Route {
  documentation: Documentation;
  audience: Audience;
  idempotent: IdempotentRoute | undefined;
}

/** What Nest finds by itself. */
export interface ScannedOperation {
  operationId: string;
  tags: string[];
  parameters: { in: string; schema: Schema }[];
}

const ACCESS: Record<Audience, { security: object[]; note?: string; refusals: ProblemCode[] }> = {
  public: { security: [], refusals: [] },
  merchant: { security: [{ merchantKey: [] }], refusals: ['unauthorized', 'rate_limited'] },
  viewer: { security: [{ operatorKey: ['viewer'] }], refusals: ['unauthorized'] },
  operator: {
    security: [{ operatorKey: ['operator'] }],
    note: 'Needs the `operator` or `admin` role.',
    refusals: ['unauthorized', 'forbidden'],
  },
  admin: {
    security: [{ operatorKey: ['admin'] }],
    note: 'Needs the `admin` role.',
    refusals: ['unauthorized', 'forbidden'],
  },
};

const ANY_ROUTE: ProblemCode[] = ['internal_error', 'database_unavailable', 'overloaded'];

const ANY_CHANGE: ProblemCode[] = [
  'invalid_request',
  'body_too_large',
  'unsupported_media_type',
  'idempotency_key_invalid',
  'idempotency_key_reused',
  'request_in_progress',
];

export function describeOperation(route: Route, scanned: ScannedOperation, refusals: Refusals) {
  const { id, summary, description } = route.documentation;
  const { security, note } = ACCESS[route.audience];
  return {
    operationId: id,
    tags: scanned.tags,
    summary,
    description: [description, note].filter(Boolean).join('\n\n') || undefined,
    security,
    parameters: [...scanned.parameters.map(withoutDefaultFilter), ...requestHeaders(route)],
    requestBody: requestBody(route),
    responses: {
      [route.idempotent?.status ?? 200]: success(route),
      ...refusals.responses(refusalsOf(route, scanned)),
    },
  };
}

/** The page at /docs would send a filter's example with every request that is tried there. */
function withoutDefaultFilter(parameter: ScannedOperation['parameters'][number]): object {
  const { example, ...schema } = parameter.schema;
  return parameter.in === 'query' ? { ...parameter, schema } : parameter;
}

function requestHeaders({ documentation, idempotent }: Route): object[] {
  if (!idempotent) return documentation.waits ? [PREFER] : [];
  const key = idempotencyKey(idempotent.key === 'required');
  return 'awaited' in (idempotent.resource.prototype as ResourceReader) ? [key, PREFER] : [key];
}

export function jsonBodyOf({ documentation, idempotent }: Route): InputClass | undefined {
  return documentation.upload || idempotent?.request === NoFields ? undefined : idempotent?.request;
}

function requestBody(route: Route): object | undefined {
  const { upload, example, examples } = route.documentation;
  if (upload) {
    const schema = { type: typeof upload.example };
    return { required: true, content: { [upload.type]: { schema, example: upload.example } } };
  }
  const body = jsonBodyOf(route);
  if (!body) return undefined;
  const titled = Object.entries(examples ?? {}).map(([summary, value]) => [
    summary.toLowerCase().replace(/\W+/g, '_'),
    { summary, value },
  ]);
  const shown = examples ? { examples: Object.fromEntries(titled) as object } : { example };
  const schema = schemaNamed(body.name);
  return { required: true, content: { 'application/json': { schema, ...shown } } };
}

function success({ documentation, idempotent }: Route): object {
  const { answer, formats = {} } = documentation;
  const content: Record<string, object> = {};
  if (answer) content['application/json'] = { schema: answer.schema };
  for (const [type, example] of Object.entries(formats)) {
    content[type] = { schema: { type: 'string' }, example };
  }
  const isCreation = idempotent?.status === 201;
  const names: HeaderName[] = ['Request-Id'];
  if (isCreation) names.push('Location');
  if (idempotent) names.push('Idempotent-Replayed');
  if ('text/csv' in formats) names.push('Content-Disposition');
  return { description: isCreation ? 'Created' : 'OK', headers: headers(names), content };
}

function refusalsOf(route: Route, { parameters }: ScannedOperation): ProblemCode[] {
  const { documentation, audience, idempotent } = route;
  const codes = [...ANY_ROUTE, ...ACCESS[audience].refusals, ...(documentation.refusals ?? [])];
  if (parameters.length > 0) codes.push('invalid_request');
  if (parameters.some((parameter) => parameter.in === 'path')) codes.push('not_found');
  if (idempotent) codes.push(...ANY_CHANGE);
  if (idempotent?.key === 'required') codes.push('idempotency_key_missing');
  return codes;
}
