import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A migration that is plain SQL and only goes forwards: a payment's record is never unwound. */
export abstract class SqlMigration implements MigrationInterface {
  /** TypeORM orders migrations by the 13 digits at the end of the name. */
  abstract readonly name: string;
  protected abstract readonly sql: string;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(this.sql);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Migrations only go forwards. Restore a backup instead.'));
  }
}
