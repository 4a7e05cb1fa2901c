import pg from 'pg';
import { QueryFailedError, QueryRunnerAlreadyReleasedError } from 'typeorm';

/** What a change was built on has moved: a version, a lease. Read again and decide again. */
export class Stale extends Error {}

/** A change broke the named UNIQUE or CHECK constraint. Nothing of it was stored. */
export class Violation extends Error {
  constructor(readonly constraint: string) {
    super(`The constraint ${constraint} refused a change.`);
  }
}

/** Another transaction held a lock for longer than we wait. Nothing was stored. */
export class Locked extends Error {}

/** Too much is already waiting for the database. Nothing was sent to it. */
export class Overloaded extends Error {}

/** Connection lost, resources exhausted, shutting down or timed out, read-only, lock not had. */
const UNAVAILABLE_STATE = /^(08|53|57|25006|25P03|55P03|40)/;
/** The driver reports these with a message alone. */
const UNAVAILABLE_MESSAGE =
  /^(Connection terminated|timeout e|Query read timeout|Client .* not queryable)/;

function driverError(error: unknown): unknown {
  return error instanceof QueryFailedError ? (error.driverError as unknown) : error;
}

/** True when trying again later can help. It says nothing of whether a commit went through. */
export function isUnavailable(thrown: unknown): boolean {
  const error = driverError(thrown);
  if (error instanceof Locked || error instanceof Overloaded) return true;
  if (error instanceof QueryRunnerAlreadyReleasedError) return true;
  if (error instanceof pg.DatabaseError) return UNAVAILABLE_STATE.test(error.code ?? '');
  if (error instanceof AggregateError) return error.errors.some(isUnavailable);
  return error instanceof Error && ('syscall' in error || UNAVAILABLE_MESSAGE.test(error.message));
}

/**
 * Gives the typed error for a statement that PostgreSQL refused and so certainly rolled back.
 * Gives undefined when the statement's fate is not known, as after a lost connection.
 */
export function asRefusal(thrown: unknown): Error | undefined {
  const error = driverError(thrown);
  if (!(error instanceof pg.DatabaseError)) return undefined;
  switch (error.code) {
    case 'PO001':
      return new Stale(error.message);
    case '23505':
    case '23514':
      return new Violation(error.constraint ?? 'unknown');
    case '55P03':
    case '40P01':
      return new Locked(error.message);
    default:
      return isUnavailable(error) ? undefined : error;
  }
}
