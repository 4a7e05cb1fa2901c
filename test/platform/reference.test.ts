import { readFileSync } from 'node:fs';
import { PROBLEMS } from '../../src/platform/http/problem-codes.js';
import { addReceiver, WEBHOOK_ENV } from '../support/receiver.js';
import { answerFaults, faultsOf, reference, resolved } from '../support/reference.js';
import { useSystem } from '../support/system.js';

const system = useSystem({ env: WEBHOOK_ENV });

const operations = Object.values({ ...reference.paths, ...reference.webhooks }).flatMap(
  Object.values,
);

function examplesIn(content = {}) {
  return Object.values(content).flatMap(({ schema, example, examples = {} }) =>
    [example, ...Object.values(examples).map(({ value }) => value)]
      .filter((value) => value !== undefined)
      .map((value) => ({ schema, value })),
  );
}

test('the reference that is served is the one that every suite is held to', async () => {
  const written = readFileSync(JSON.parse(process.env.PAYONCE_TEST).referenceFile, 'utf8');
  expect(await system.admin.read('/openapi.json')).toEqual(JSON.parse(written));
});

test('every route has its own id, a listed tag, and an example of its body', () => {
  const tags = reference.tags.map(({ name }) => name);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  expect(tags).toEqual(expect.arrayContaining(operations.flatMap((each) => each.tags ?? [])));
  const bare = operations.filter(
    ({ requestBody }) => requestBody && examplesIn(requestBody.content).length === 0,
  );
  expect(bare).toEqual([]);
});

test('every error code is listed by some route', () => {
  const listed = Object.keys(reference.components.responses).flatMap((name) => name.split('-'));
  expect(new Set(listed)).toEqual(new Set(Object.keys(PROBLEMS)));
});

test('every example fits its schema', () => {
  const bodies = operations.flatMap(({ requestBody, responses }) => [
    requestBody,
    ...Object.values(responses).map(resolved),
  ]);
  const examples = [
    ...[...new Set(bodies)].flatMap((body) => examplesIn(body?.content)),
    ...Object.entries(reference.components.schemas).flatMap(([name, { examples = [] }]) =>
      examples.map((value) => ({ schema: { $ref: `#/components/schemas/${name}` }, value })),
    ),
  ];
  expect(examples.length).toBeGreaterThan(100);
  expect(examples.flatMap(({ schema, value }) => faultsOf(value, schema))).toEqual([]);
});

test('every GET answers as documented', async () => {
  const { admin } = system;
  const shop = await system.shop();
  const receiver = await addReceiver(system, shop);
  const payment = await shop.paid();
  const books = { connection_id: shop.connection.id, currency: 'USD' };
  const adjustment = { ...books, amount: 1, direction: 'in', reason: 'Funding.' };
  const period = { connection_id: books.connection_id, from: payment.created_at, to: new Date() };
  const operator = await system.operator('viewer');
  const ids = [
    shop,
    shop.connection,
    operator,
    receiver,
    payment,
    await receiver.gets('payment.completed', payment),
    await shop.refund(payment, 1),
    await admin.create(`/admin/operators/${operator.id}/keys`),
    await admin.create('/admin/adjustments', adjustment),
    await admin.create('/admin/settlements', { ...books, until: new Date() }),
    await admin.create('/admin/reconciliations', period),
    await admin.caseOpens({ merchant_id: shop.id, kind: 'discrepancy' }),
  ].map(({ id }) => id);

  for (const [path, { get }] of Object.entries(reference.paths).filter(([, { get }]) => get)) {
    const pattern = get.parameters.find(({ name }) => name === 'id')?.schema.pattern;
    const id = ids.find((each) => each.match(pattern));
    const caller = get.security[0]?.merchantKey ? shop : admin;
    await caller.read(path.replace('{id}', id), path === '/admin/search' ? { q: payment.id } : {});
  }
});

test('an answer with an undocumented field, header, status or code is a fault', async () => {
  const shop = await system.shop();
  const made = await shop.post('/payments', { amount: 1, currency: 'USD' }).expect(201);
  const refused = await shop.post('/payments', {}).expect(400);
  const faultsWith = ({ status, type, headers, body }, change) =>
    answerFaults('post', '/payments', { status, type, headers, body, ...change }).join();

  expect(faultsWith(made, {}) + faultsWith(refused, {})).toBe('');
  expect(faultsWith(made, { body: { ...made.body, extra: 1 } })).toMatch(/additional.*extra/);
  expect(faultsWith(made, { body: { ...made.body, fee: undefined } })).toMatch(/required.*fee/);
  expect(faultsWith(made, { headers: { etag: 'x' } })).toMatch(/etag is not.*lacks.*location/);
  expect(faultsWith(made, { status: 200 })).toMatch(/status is documented/);
  expect(faultsWith(refused, { body: { ...refused.body, code: 'not_held' } })).toMatch(/^\/code/);
});
