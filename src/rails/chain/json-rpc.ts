import { isObject } from '../../platform/http/json-body.js';
import { callProvider, noAnswer, providerText, RailError } from '../provider-call.js';

/** The node understood the call, and answered it with an error. */
export class RpcError extends RailError {
  constructor(
    method: string,
    readonly code: number | undefined,
    /** The node's own words. They can repeat the URL or signed bytes: match them, never show them. */
    readonly said: string,
  ) {
    super(`The node answered ${method} with an error${code === undefined ? '' : ` (${code})`}.`);
  }
}

/** The node does not let this caller in. That is a fault of the connection, not of an operation. */
export class AccessDenied extends RailError {}

/**
 * A node's JSON-RPC endpoint. Its URL often holds an API key, so whatever a call throws is a
 * `RailError` in our own words.
 */
export class JsonRpc {
  constructor(
    private readonly url: string,
    private readonly timeoutMs: number,
  ) {}

  /** The call's `result`, which may be null. */
  async call(method: string, params: unknown[] = []): Promise<unknown> {
    const { status, json } = await callProvider({
      method: 'POST',
      url: this.url,
      json: { jsonrpc: '2.0', id: 1, method, params },
      timeoutMs: this.timeoutMs,
    }).catch((error: unknown) => {
      throw new RailError(noAnswer(error).reason);
    });
    if (status === 401 || status === 403) {
      throw new AccessDenied(`The node at rpc_url refuses access (HTTP ${status}).`);
    }
    if (status !== 200) throw new RailError(`The node answered ${method} with HTTP ${status}.`);
    if (isObject(json) && isObject(json.error)) {
      const { code, message } = json.error;
      const said = providerText(message) ?? '';
      throw new RpcError(method, typeof code === 'number' ? code : undefined, said);
    }
    if (isObject(json) && 'result' in json) return json.result;
    throw new RailError(`The node's answer to ${method} cannot be read.`);
  }
}
