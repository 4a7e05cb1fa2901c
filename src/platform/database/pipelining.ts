import { availableParallelism } from 'node:os';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Database } from './database.js';

const FEW_CORES = 2;
/** A commit this quick shows that the disk is quick, which is then believed for a while. */
const QUICK_COMMIT_MS = 1.5;
const BELIEF_MS = 600_000;

const IS_LOCAL = 'SELECT inet_client_addr() IS NOT DISTINCT FROM inet_server_addr() AS is_local';

/**
 * Knows whether batches should follow each other down one connection. Where PostgreSQL shares a few
 * cores with this process, batches on several connections take turns on one core and all end late.
 * With cores to spare, or a slow disk, it is better that they run and wait side by side.
 */
@Injectable()
export class Pipelining implements OnModuleInit {
  sharesFewCores = false;
  private quickUntil = 0;

  constructor(private readonly database: Database) {}

  async onModuleInit(): Promise<void> {
    const [server] = await this.database.query<{ isLocal: boolean }>(IS_LOCAL);
    this.sharesFewCores = server?.isLocal === true && availableParallelism() <= FEW_CORES;
  }

  get pays(): boolean {
    return this.sharesFewCores && performance.now() < this.quickUntil;
  }

  /** For a commit that has just ended, and that had to wait for the disk. */
  noteCommit(startedAt: number): void {
    if (performance.now() - startedAt < QUICK_COMMIT_MS) this.quickUntil = startedAt + BELIEF_MS;
  }
}
