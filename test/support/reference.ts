// Holds every answer and webhook that a suite gets to the API reference.

import { readFileSync } from 'node:fs';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

const NOT_OF_THE_API = /^\/(docs|console|openapi\.json)/;
const TRANSPORT_HEADERS =
  /^(date|connection|keep-alive|content-(type|length)|transfer-encoding|vary)$/;

/** The reference lets answers gain fields. Here a field that it does not name is a fault. */
function closed(_name, value) {
  return value?.type === 'object' && value.properties
    ? { additionalProperties: false, ...value }
    : value;
}

export const reference = JSON.parse(
  readFileSync(JSON.parse(process.env.PAYONCE_TEST).referenceFile, 'utf8'),
  closed,
);

// Each schema is compiled when it is first needed, and as cheaply as can be.
const ajv = addFormats(
  new Ajv({
    meta: false,
    validateSchema: false,
    strict: false,
    inlineRefs: false,
    code: { optimize: false },
  }),
).addSchema({ components: reference.components }, 'reference');
const validators = new Map();

/** What is wrong with a value under one of the reference's schemas. */
export function faultsOf(value, schema) {
  const text = JSON.stringify(schema);
  if (!validators.has(text)) {
    validators.set(text, ajv.compile(JSON.parse(text.replaceAll('"#/', '"reference#/'))));
  }
  const validate = validators.get(text);
  if (validate(value)) return [];
  return validate.errors.map(
    ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
  );
}

export function resolved(part) {
  const [, , kind, name] = part?.$ref?.split('/') ?? [];
  return kind ? reference.components[kind][name] : part;
}

const ROUTES = Object.entries(reference.paths).map(([path, methods]) => ({
  pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}/?$`, 'i'),
  methods,
}));

function headerFaults(given, documented) {
  return documented.flatMap(({ name, required, schema }) => {
    const value = given[name.toLowerCase()];
    if (value === undefined) return required ? [`It lacks the header ${name}.`] : [];
    return faultsOf(value, schema).map((fault) => name + fault);
  });
}

export function answerFaults(method, path, { status, type, headers, body }) {
  // A process answers so for a route that its roles, or the port, do not serve.
  if (NOT_OF_THE_API.test(path) || body?.detail === 'There is no such route.') return [];
  const operation = ROUTES.find(({ pattern }) => pattern.test(path))?.methods[method];
  const response = resolved(operation?.responses[status]);
  const media = response?.content[type];
  if (!media) return [`No ${type} answer with this status is documented.`];

  const documented = Object.entries(response.headers).map(([name, header]) => ({
    ...resolved(header),
    name: name.toLowerCase(),
  }));
  const undocumented = Object.keys(headers).filter(
    (given) => !TRANSPORT_HEADERS.test(given) && !documented.some(({ name }) => name === given),
  );
  return [
    ...undocumented.map((name) => `The header ${name} is not documented.`),
    ...headerFaults(headers, documented),
    ...(type.endsWith('json') ? faultsOf(body, media.schema) : []),
  ];
}

export function webhookFaults({ headers, event }) {
  const webhook = reference.webhooks[event.type?.split('.')[0]]?.post;
  const media = webhook?.requestBody.content[headers['content-type']];
  if (!media) return ['No such webhook is documented.'];
  return [...headerFaults(headers, webhook.parameters), ...faultsOf(event, media.schema)];
}

// Faults are gathered and not thrown, since a test may be retrying or expecting a call to fail.
const departures = new Set();
afterAll(() => expect([...departures].slice(0, 10)).toEqual([]));

function note(what, faults) {
  if (faults.length > 0) departures.add(`${what} departs from the reference: ${faults.join('; ')}`);
}

export function checkAnswer(method, url, response) {
  const [path] = url.split('?');
  const what = `${response.status} for ${method} ${path.replace(/_[0-9a-f]{32}/, '_…')}`;
  note(what, answerFaults(method, path, response));
}

export function checkWebhook(request) {
  note(`The webhook ${request.event.type}`, webhookFaults(request));
}
