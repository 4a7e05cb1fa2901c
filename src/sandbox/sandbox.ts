import { once } from 'node:events';
import { createServer } from 'node:http';
import express, { type Request, type RequestHandler } from 'express';
import { listen } from '../platform/http/listen.js';
import { Book } from './book.js';
import { SandboxProvider, type Reply, type TransferRequest } from './provider.js';

export interface SandboxOptions {
  bookPath: string;
  token: string;
  host: string;
  port: number;
  /** Told the id of each pending transfer that is decided, as a provider's webhook would be. */
  notify?: (id: string) => void;
}

export interface Sandbox {
  url: string;
  stop(): Promise<void>;
}

const BUYER_PAGE = `<!doctype html><html lang="en"><title>Sandbox</title>
<h1>Sandbox payment</h1><p>No money moves here.</p>
<form method="post"><button name="choice" value="settle">Pay</button>
<button name="choice" value="decline">Decline</button></form></html>`;

/** A provider to try things against: a real HTTP service with a book of its own. */
export async function startSandbox({
  bookPath,
  token,
  host,
  port,
  notify,
}: SandboxOptions): Promise<Sandbox> {
  const book = await Book.open(bookPath);
  const provider = new SandboxProvider(book, (providerId) => `${url}/pay/${providerId}`);

  const answer =
    (
      decide: (request: Request<Record<string, string>>) => Reply,
    ): RequestHandler<Record<string, string>> =>
    async (request, response) => {
      const reply = decide(request);
      await book.durable();
      if (reply === 'hang up') request.socket.destroy();
      else response.status(reply[0]).json(reply[1]);
    };
  const decide = (id: string, choice: unknown) => {
    const reply = provider.decide(id, choice === 'settle' ? 'completed' : 'declined');
    void book.durable().then(() => notify?.(id));
    return reply;
  };

  const app = express().disable('etag');
  app.get('/pay/:providerId', (_request, response) => response.type('html').send(BUYER_PAGE));
  app.post(
    '/pay/:providerId',
    express.urlencoded(),
    answer(({ params, body }) => {
      const transfer = book.all().find(({ provider_id }) => provider_id === params.providerId);
      return decide(transfer?.id ?? '', (body as { choice?: string } | undefined)?.choice);
    }),
  );
  app.use((request, response, next) => {
    if (request.headers.authorization === `Bearer ${token}`) next();
    else response.status(401).json({ reason: "Send the sandbox's token as a bearer token." });
  });
  app.post(
    '/transfers',
    express.json({ limit: '1mb' }),
    answer(({ body }) =>
      isTransferRequest(body) ? provider.transfer(body) : [400, { applied: false }],
    ),
  );
  app.get(
    '/transfers',
    answer((request) => provider.list(new URL(request.url, url).searchParams)),
  );
  app.get(
    '/transfers/:id',
    answer(({ params: { id = '' } }) => provider.lookUp(id)),
  );
  app.post(
    '/transfers/:id/settle',
    answer(({ params: { id = '' } }) => decide(id, 'settle')),
  );
  app.post(
    '/transfers/:id/decline',
    answer(({ params: { id = '' } }) => decide(id, 'decline')),
  );
  app.get(
    '/balances',
    answer(() => provider.balances()),
  );

  const server = createServer({ keepAliveTimeout: 65_000 }, app);
  const url: string = await listen(server, host, port, 'PAYONCE_DEV_SANDBOX_PORT').catch(
    async (error: unknown) => {
      await book.close();
      throw error;
    },
  );
  return {
    url,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
      await book.close();
    },
  };
}

function isTransferRequest(body: unknown): body is TransferRequest {
  const { id, kind, amount, currency, expires_at } = (body ?? {}) as Record<string, unknown>;
  const texts = [id, kind, amount, currency, expires_at];
  return texts.every((text) => typeof text === 'string') && /^\d+$/.test(String(amount));
}
