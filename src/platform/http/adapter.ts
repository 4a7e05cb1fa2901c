import { once } from 'node:events';
import {
  createServer,
  IncomingMessage,
  ServerResponse,
  type Server,
  type ServerOptions,
} from 'node:http';
import { ExpressAdapter } from '@nestjs/platform-express';
import express, { type Express, type Response } from 'express';
import { Convoy } from '../convoy.js';

/** A body that is already JSON text, and is sent byte for byte. */
export class RawJson {
  constructor(
    readonly status: number,
    readonly text: string,
  ) {}
}

export function sendJson(
  response: ServerResponse,
  status: number,
  text: string,
  type = 'application/json',
): void {
  response.statusCode = status;
  response.setHeader('Content-Type', `${type}; charset=utf-8`);
  response.end(text);
}

/** Longer than a load balancer's usual 60 s, so that the balancer closes idle connections first. */
const KEEP_ALIVE_MS = 65_000;

const REQUESTS_A_CONVOY = 22;

export class HttpAdapter extends ExpressAdapter {
  private readonly serverOptions: ServerOptions = { keepAliveTimeout: KEEP_ALIVE_MS };
  private readonly otherServers: Server[] = [];

  private readonly arrivals = new Convoy(REQUESTS_A_CONVOY);
  private readonly admit = (request: IncomingMessage, response: ServerResponse): void => {
    this.arrivals.join(() => {
      this.getInstance<Express>()(request, response);
    });
  };

  constructor() {
    super(express().disable('x-powered-by').disable('etag'));
  }

  /**
   * Express swaps the prototype of each request and response for its own, which halves its speed.
   * Objects that are born with those prototypes make the swap a no-op.
   */
  override initHttpServer(options: Parameters<ExpressAdapter['initHttpServer']>[0]): void {
    super.initHttpServer(options);
    const app = this.getInstance<Express>();
    class AppRequest extends IncomingMessage {}
    class AppResponse<Request extends IncomingMessage> extends ServerResponse<Request> {}
    Object.assign(app, {
      request: Object.setPrototypeOf(AppRequest.prototype, app.request) as unknown,
      response: Object.setPrototypeOf(AppResponse.prototype, app.response) as unknown,
    });
    Object.assign(this.serverOptions, { IncomingMessage: AppRequest, ServerResponse: AppResponse });
    this.httpServer = createServer(this.serverOptions, this.admit);
  }

  /** One more server for the same routes, to listen on another port. It closes with the first. */
  addServer(): Server {
    const server = createServer(this.serverOptions, this.admit);
    this.otherServers.push(server);
    return server;
  }

  override async close(): Promise<void> {
    const others = this.otherServers.map((server) => once(server.close(), 'close'));
    // A connection that was busy when its server closed would otherwise be kept alive.
    const sweep = setInterval(() => {
      for (const server of this.otherServers) server.closeIdleConnections();
    }, 50);
    await Promise.all([super.close(), ...others]);
    clearInterval(sweep);
  }

  override reply(response: Response, body: unknown, statusCode?: number): void {
    if (body instanceof RawJson) sendJson(response, body.status, body.text);
    else super.reply(response, body, statusCode);
  }
}
