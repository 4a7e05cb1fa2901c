import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** What a handler returns to close the connection without answering. */
export const HANG_UP = Symbol('hang up');

/** What a handler returns to leave a request unanswered for good. */
export const SILENCE = new Promise(() => {});

/**
 * A server on loopback. `handle` gets `{method, path, query, headers, text}` and gives
 * `[status, body, headers]`, where a body that is not a string is sent as JSON.
 */
export async function serveHttp(handle) {
  const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url, 'http://localhost');
    const { method, headers, url } = request;
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const reply = await handle({ method, url, path, query, headers, text: body });
    if (reply === HANG_UP) return request.socket.destroy();
    const [status, content = '', replyHeaders = {}] = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...replyHeaders });
    response.end(typeof content === 'string' ? content : JSON.stringify(content));
  });
  await once(server.listen(0, '127.0.0.1', 4096), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async stop() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
