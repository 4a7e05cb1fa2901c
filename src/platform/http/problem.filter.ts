import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Request, Response } from 'express';
import { isUnavailable, Overloaded } from '../database/errors.js';
import { Log } from '../log.js';
import { sendJson } from './adapter.js';
import { Problem } from './problem.js';

/** Answers every error as problem+json. What was not meant for the caller is only logged. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const request = host.switchToHttp().getRequest<Request>();
    const response = host.switchToHttp().getResponse<Response>();
    const problem = asProblem(error);
    if (problem.status >= 500 && !(error instanceof Problem || error instanceof Overloaded)) {
      this.log.error('request failed', error, { request_id: request.id });
    }
    if (response.headersSent) {
      response.destroy();
      return;
    }
    if (problem.retryable) response.setHeader('Retry-After', '1');
    if (problem.status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    const body = {
      ...problem.members,
      type: 'about:blank',
      title: STATUS_CODES[problem.status],
      status: problem.status,
      code: problem.code,
      detail: problem.message,
      retryable: problem.retryable,
      request_id: request.id,
    };
    sendJson(response, problem.status, JSON.stringify(body), 'application/problem+json');
  }
}

function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof Overloaded)
    return Problem.unavailable('overloaded', 'The server is overloaded.');
  if (isUnavailable(error)) {
    return Problem.unavailable('database_unavailable', 'The database did not answer.');
  }
  const status = error instanceof HttpException ? error.getStatus() : undefined;
  if (status === 404) return Problem.notFound('route');
  if (status === 400 || error instanceof URIError) {
    return Problem.invalid({ field: 'url', detail: 'is not correctly encoded.' });
  }
  const detail = 'Something went wrong here. Try again, with the same idempotency key.';
  return new Problem(500, 'internal_error', detail, { retryable: true });
}
