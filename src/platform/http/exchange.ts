import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { Convoy } from '../convoy.js';

export interface Outgoing {
  method: 'GET' | 'POST';
  url: string;
  headers: Record<string, string>;
  body?: string | Buffer;
  /** For the whole exchange, from connecting to the last byte. Nothing is sent after it. */
  timeoutMs: number;
  /** An answer that goes on past this loses its connection. */
  maxBytes: number;
}

export interface Incoming {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Why the body is not whole, if it is not. */
  brokenBy?: Error;
}

class CutOff extends Error {
  constructor(readonly code: 'TIMEOUT' | 'ANSWER_TOO_LARGE') {
    super(code);
  }
}

const answers = new Convoy();
const decoder = new TextDecoder();

/**
 * One HTTP request, in bounded time and memory. It follows no redirect, repeats nothing, and rejects
 * only if no status came. undici's `request` would add a stream and a signal to each call.
 */
export function exchange(agent: Dispatcher, outgoing: Outgoing): Promise<Incoming> {
  const { method, headers, body, timeoutMs, maxBytes } = outgoing;
  const { origin, pathname, search } = new URL(outgoing.url);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let head: Pick<Incoming, 'status' | 'headers'> | undefined;
    let controller: Dispatcher.DispatchController | undefined;
    let cutOff: CutOff | undefined;

    const end = (brokenBy?: Error) => {
      clearTimeout(timer);
      answers.join(() => {
        if (!head) reject(brokenBy ?? new Error('The answer had no status.'));
        else {
          const text = decoder.decode(Buffer.concat(chunks));
          resolve({ status: head.status, headers: head.headers, text, brokenBy });
        }
      });
    };
    const cut = (code: CutOff['code']) => {
      end((cutOff = new CutOff(code)));
      controller?.abort(cutOff);
    };
    const timer = setTimeout(cut, timeoutMs, 'TIMEOUT');

    agent.dispatch(
      { origin, path: pathname + search, method, headers, body, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(started) {
          controller = started;
          if (cutOff) started.abort(cutOff);
        },
        onResponseStart(_controller, status, received) {
          if (status >= 200) head = { status, headers: received };
        },
        onResponseData(_controller, chunk) {
          chunks.push(chunk);
          if ((bytes += chunk.length) > maxBytes) cut('ANSWER_TOO_LARGE');
        },
        onResponseEnd() {
          end();
        },
        onResponseError(_controller, error) {
          end(error);
        },
      },
    );
  });
}
