import { request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { signal } from './eventually.js';
import { HANG_UP, serveHttp } from './http-server.js';

/** Stands between payonce and any provider, and spoils the calls that it is told to. */
export class FaultProxy {
  traps = [];
  /** Every request, in order. */
  requests = [];

  async start(targetUrl) {
    this.targetUrl = targetUrl;
    return Object.assign(this, await serveHttp((request) => this.handle(request)));
  }

  /**
   * Hands the next `count` requests that match to `spoil`, with a function that forwards the request
   * and gives the provider's reply. Resolves when the last has been caught.
   */
  trap(matches, spoil, count = 1) {
    const { fire, fired } = signal();
    this.traps.push({ matches, spoil, count, fire });
    return fired;
  }

  handle(request) {
    this.requests.push(request);
    const forward = () => this.forward(request).catch(() => HANG_UP);
    const trap = this.traps.find(({ count, matches }) => count > 0 && matches(request));
    if (!trap) return forward();
    if (--trap.count === 0) trap.fire();
    return trap.spoil(forward, request);
  }

  forward({ method, url, headers, text: body }) {
    return new Promise((resolve, reject) => {
      httpRequest(this.targetUrl + url, { method, headers }, (answer) => {
        text(answer).then(
          (content) => resolve([answer.statusCode, content, answer.headers]),
          reject,
        );
      })
        .on('error', reject)
        .end(body);
    });
  }
}

export const loseRequest = () => HANG_UP;
export const loseAnswer = (forward) => forward().then(() => HANG_UP);
export const failAfterApplying = (forward) => forward().then(() => [500, 'Internal Server Error']);
export const garbleAnswer = (forward) => forward().then(() => [200, '{"unexpected":']);
