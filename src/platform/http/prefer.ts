import type { Request } from 'express';

const MAX_WAIT_SECONDS = 30;

/** The wait asked for in `Prefer` (RFC 7240). As there, one that is not understood is ignored. */
export function preferredWaitMs(request: Request): number | undefined {
  const { prefer } = request.headers;
  if (typeof prefer !== 'string') return undefined;
  const seconds = /(?:^|,)\s*wait\s*=\s*"?(\d+)"?\s*(?:[,;]|$)/i.exec(prefer)?.[1];
  return seconds === undefined ? undefined : Math.min(Number(seconds), MAX_WAIT_SECONDS) * 1000;
}
