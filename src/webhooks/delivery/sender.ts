import { Injectable } from '@nestjs/common';
import { Agent } from 'undici';
import { Config } from '../../platform/config.js';
import { exchange } from '../../platform/http/exchange.js';
import { noAnswer, providerText, retryAfterMs } from '../../rails/provider-call.js';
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
    this.agent = new Agent({ connect });
  }

  async post(url: string, headers: Record<string, string>, body: Buffer): Promise<Reply> {
    try {
      // The status gives the result. A body that breaks off changes nothing.
      const answer = await exchange(this.agent, {
        method: 'POST',
        url,
        headers: { 'content-type': 'application/json', 'user-agent': 'payonce', ...headers },
        body,
        timeoutMs: this.timeoutMs,
        maxBytes: MAX_READ_BYTES,
      });
      return {
        status: answer.status,
        response: providerText(answer.text) ?? '',
        error: null,
        retryAfterMs: retryAfterMs(answer.headers),
      };
    } catch (error) {
      return { status: null, response: null, error: explain(error) };
    }
  }
}

function explain(error: unknown): string {
  return error instanceof ForbiddenAddress
    ? 'Nothing was sent: webhooks go only to public addresses, over https.'
    : noAnswer(error).reason;
}
