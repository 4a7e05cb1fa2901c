import { Injectable } from '@nestjs/common';
import { Agent } from 'undici';
import { Config } from '../../platform/config.js';
import { noAnswer, providerText, retryAfterMs, withDeadline } from '../../rails/provider-call.js';
import type { DeliveryAttempt } from '../delivery-attempt.entity.js';
import { ForbiddenAddress, guardedConnector } from './guarded-connector.js';

/** More than is kept of an answer. One that goes on past this loses its connection. */
const MAX_READ_BYTES = 16 * 1024;

export interface Reply extends Pick<DeliveryAttempt, 'status' | 'response' | 'error'> {
  retryAfterMs?: number;
}

/** Makes one POST, in bounded time and memory. It follows no redirect, and never throws. */
@Injectable()
export class Sender {
  private readonly agent: Agent;
  private readonly timeoutMs: number;

  constructor({ webhooks }: Config) {
    this.timeoutMs = webhooks.timeoutMs;
    const connect = guardedConnector(webhooks.allowed, webhooks.timeoutMs);
    this.agent = new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 });
  }

  async post(url: string, headers: Record<string, string>, body: Buffer): Promise<Reply> {
    const { origin, pathname, search } = new URL(url);
    try {
      return await withDeadline(this.timeoutMs, async (signal) => {
        const answer = await this.agent.request({
          origin,
          path: pathname + search,
          method: 'POST',
          headers: { ...headers, 'content-type': 'application/json', 'user-agent': 'payonce' },
          body,
          signal,
        });
        return {
          status: answer.statusCode,
          response: providerText(await startOf(answer.body)) ?? '',
          error: null,
          retryAfterMs: retryAfterMs(answer.headers),
        };
      });
    } catch (error) {
      return { status: null, response: null, error: explain(error) };
    }
  }
}

async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of body) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_READ_BYTES) break;
    }
  } catch {
    // The status has already given the result. A body that breaks off changes nothing.
  }
  return Buffer.concat(chunks).toString();
}

function explain(error: unknown): string {
  return error instanceof ForbiddenAddress
    ? 'Nothing was sent: webhooks go only to public addresses, over https.'
    : noAnswer(error).reason;
}
