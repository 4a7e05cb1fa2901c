import type { List } from '../list.js';
import { route, type CallOptions, type ChangeOptions, type Transport } from '../transport.js';
import type { PageQuery, TimeInput } from '../types/common.js';
import type {
  DeliveryAttempt,
  NewWebhookEndpoint,
  WebhookEndpoint,
  WebhookEndpointChange,
  WebhookEndpointWithSecret,
} from '../types/webhooks.js';

export class WebhookEndpoints {
  constructor(private readonly transport: Transport) {}

  create(body: NewWebhookEndpoint, options?: ChangeOptions): Promise<WebhookEndpointWithSecret> {
    return this.transport.change('POST', '/webhook-endpoints', body, options);
  }

  async get(id: string, options?: CallOptions): Promise<WebhookEndpoint> {
    return this.transport.json('GET', route`/webhook-endpoints/${id}`, options);
  }

  list(query?: PageQuery, options?: CallOptions): List<WebhookEndpoint> {
    return this.transport.list('/webhook-endpoints', query, options);
  }

  async update(
    id: string,
    body: WebhookEndpointChange,
    options?: ChangeOptions,
  ): Promise<WebhookEndpoint> {
    return this.transport.change('PATCH', route`/webhook-endpoints/${id}`, body, options);
  }

  async delete(id: string, options?: ChangeOptions): Promise<{ id: string; deleted: true }> {
    return this.transport.change('DELETE', route`/webhook-endpoints/${id}`, {}, options);
  }

  /** The earlier secret signs too, for 24 hours. */
  async rotateSecret(id: string, options?: ChangeOptions): Promise<WebhookEndpointWithSecret> {
    const path = route`/webhook-endpoints/${id}/rotate-secret`;
    return this.transport.change('POST', path, {}, options);
  }

  /** Sends what the endpoint has missed since a time. */
  async recover(
    id: string,
    body: { since: TimeInput },
    options?: ChangeOptions,
  ): Promise<WebhookEndpoint> {
    return this.transport.change('POST', route`/webhook-endpoints/${id}/recover`, body, options);
  }

  failures(id: string, query?: PageQuery, options?: CallOptions): List<DeliveryAttempt> {
    return this.transport.list(route`/webhook-endpoints/${id}/failures`, query, options);
  }
}
