// A shop with one product. Start payonce with `npm start`, and then this with `npm run shop`.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import express from 'express';
import {
  DuplicateError,
  OutcomeUnknownError,
  Payonce,
  verifyWebhook,
  WebhookSignatureError,
} from 'payonce/client';

const PRICE = { amount: '1500', currency: 'USD' };
const CREDENTIALS = '.payonce/credentials.json';

const dev = existsSync(CREDENTIALS) ? JSON.parse(readFileSync(CREDENTIALS, 'utf8')) : {};
const { PAYONCE_URL = dev.url, PAYONCE_API_KEY = dev.merchant_key, SHOP_PORT = 4000 } = process.env;
if (!PAYONCE_URL || !PAYONCE_API_KEY) {
  console.error('Start payonce dev in this folder first, or set PAYONCE_URL and PAYONCE_API_KEY.');
  process.exit(1);
}
const payonce = new Payonce({ url: PAYONCE_URL, apiKey: PAYONCE_API_KEY });

/** A real shop keeps this in its database. */
const shipped = new Set();

function orderView(order, payment) {
  return {
    status: payment?.status ?? 'unpaid',
    redirect: payment?.next_action?.url,
    // The page may drop this key once its payment has failed.
    key: payment?.idempotency_key.slice(`${order}:`.length),
    shipped: shipped.has(order),
  };
}

const app = express();
const folderOf = (url) => fileURLToPath(new URL('.', url));
app.get('/', (request, response, next) =>
  request.query.order ? next() : response.redirect(`/?order=${randomUUID()}`),
);
app.use(express.static(`${folderOf(import.meta.url)}public`));
app.use('/payonce', express.static(folderOf(import.meta.resolve('payonce/client/fetch'))));

// A real shop checks here that the order is the signed-in buyer's.
app.param('order', (_request, response, next, order) =>
  /^[\w-]{36}$/.test(order) ? next() : response.status(404).json({ detail: 'No such order.' }),
);

app.get('/orders/:order', async ({ params: { order } }, response) => {
  const { data } = await payonce.payments.list({ reference: order, limit: 1 }).page();
  response.json(orderView(order, data[0]));
});

app.post('/orders/:order/pay', express.json(), async (request, response) => {
  const { order } = request.params;
  const key = request.get('Idempotency-Key') ?? '';
  if (!/^[\w-]{16,64}$/.test(key)) {
    return response.status(400).json({ detail: 'Send an Idempotency-Key.' });
  }
  const payment = await payonce.payments
    .create(
      // The price is the shop's own. The reference stops a second payment from another device.
      { ...PRICE, reference: order, source: { simulate: request.body?.simulate || undefined } },
      // The page's key is passed on under its order, so no buyer can name another's payment.
      { idempotencyKey: `${order}:${key}`, waitSeconds: 2 },
    )
    .catch((error) => {
      if (error instanceof DuplicateError) return payonce.payments.get(error.resourceId);
      throw error;
    });
  response.json(orderView(order, payment));
});

// The signature covers the exact bytes, so the body must not be parsed first.
app.post('/webhooks', express.raw({ type: '*/*' }), (request, response) => {
  const { type, data } = verifyWebhook(request.body ?? '', request.headers, endpoint.secret);
  const isPaid = type === 'payment.completed' && data.amount === PRICE.amount;
  // An event can come twice. Adding to a set twice ships once.
  if (isPaid && data.currency === PRICE.currency) shipped.add(data.reference);
  response.sendStatus(204);
});

app.use((error, _request, response, next) => {
  // A 5xx makes the page try again with the same key. Nothing here may call the payment failed.
  if (error instanceof OutcomeUnknownError) response.status(503).json({ detail: 'Try again.' });
  else if (error instanceof WebhookSignatureError) response.sendStatus(400);
  else next(error);
});

const server = app.listen(Number(SHOP_PORT), '127.0.0.1');
await once(server, 'listening');
const address = `http://127.0.0.1:${server.address().port}`;

// A real shop registers its endpoint once, and keeps the secret with its other secrets.
const endpoint = await payonce.webhookEndpoints.create({
  url: `${address}/webhooks`,
  event_types: ['payment.completed'],
});
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () =>
    payonce.webhookEndpoints
      .delete(endpoint.id, { retry: { maxTries: 1 } })
      .finally(() => process.exit()),
  );
}
console.log(`The shop is open at ${address}`);
