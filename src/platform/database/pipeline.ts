import pg from 'pg';
import { isDirect, run, type Statement } from './session.js';

/** A connection that is out of the pool until its last statement has been answered. */
interface Loan {
  client: pg.PoolClient;
  unanswered: number;
  isSuspect: boolean;
}

/**
 * Runs statements that overlap in time on one connection, sending each without waiting for the one
 * before. Each is still a transaction of its own, and fails alone.
 */
export class Pipeline {
  private latest: Loan | undefined;

  constructor(private readonly pool: pg.Pool) {}

  async query<Row>(sql: string | Statement, values: unknown[]): Promise<Row[]> {
    const loan = this.joinable() ?? this.lend(await this.pool.connect());
    loan.unanswered += 1;
    try {
      return await run<Row>(loan.client, sql, values);
    } catch (error) {
      // After anything but a plain SQL error, the connection may be dead or still at work.
      loan.isSuspect ||= !(error instanceof pg.DatabaseError && error.severity === 'ERROR');
      throw error;
    } finally {
      loan.unanswered -= 1;
      if (loan.unanswered === 0) loan.client.release(loan.isSuspect);
    }
  }

  /** A busy pipeline would never give its connection back, so it lets it run dry when others wait. */
  private joinable(): Loan | undefined {
    const loan = this.latest;
    if (!loan || loan.unanswered === 0 || loan.isSuspect) return undefined;
    return this.pool.waitingCount === 0 && isDirect(loan.client) ? loan : undefined;
  }

  private lend(client: pg.PoolClient): Loan {
    return (this.latest = { client, unanswered: 0, isSuspect: false });
  }
}
