import type Stripe from 'stripe';
import { isObject } from '../../platform/http/json-body.js';
import { callProvider, noAnswer, RailError } from '../provider-call.js';

/**
 * Carries the SDK's calls. Its own client sends a call again after a closed connection, even with
 * retries off, and a 429 or 401 to that second call would pass for proof about the first.
 */
export function transportTo(
  baseUrl: string,
  onAnswer: (status: number) => void,
): Stripe.HttpClient {
  return {
    getClientName: () => 'undici',

    async makeRequest(_host, _port, path, method, headers, text, _protocol, timeoutMs) {
      const answer = await callProvider({
        method: method === 'POST' ? 'POST' : 'GET',
        url: baseUrl + path,
        headers: Object.fromEntries(
          Object.entries(headers).map(([name, value]) => [name, String(value)]),
        ),
        text,
        timeoutMs,
      }).catch((error: unknown) => {
        // The SDK goes by an error's code to decide on that second call. This one has none.
        throw new RailError(noAnswer(error).reason);
      });

      const { status, json } = answer;
      onAnswer(status);
      const readable = isObject(json) && (status < 300 ? !json.error : isObject(json.error));
      return {
        getStatusCode: () => status,
        getHeaders: () => answer.headers as Record<string, string>,
        getRawResponse: () => answer,
        toStream: () => undefined,
        // The SDK takes any JSON without `error` for a success, whatever the status.
        toJSON: () => Promise.resolve(readable ? json : { error: {} }),
      };
    },
  };
}
