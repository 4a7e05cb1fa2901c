import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Queue, Worker } from 'bullmq';
import { Config } from '../../platform/config.js';
import { Lifecycle } from '../../platform/lifecycle.js';
import { Log } from '../../platform/log.js';
import { RedisLink } from '../../platform/redis-link.js';
import type { RowKey } from '../leases.js';

const NAME = 'payonce-work';
const PROBE_MS = 500;
/** Past this many messages the workers are not keeping up, and the work is better left in the outbox. */
const MAX_WAITING = 256;

/** BullMQ, as a way to tell workers which outbox rows to run. It is trusted with nothing else. */
@Injectable()
export class WorkQueue implements OnModuleInit, OnApplicationShutdown {
  /** Always false where no queue is configured. */
  isReachable = false;
  private link: RedisLink | undefined;
  private queue: Queue<RowKey[]> | undefined;
  private worker: Worker | undefined;

  constructor(
    private readonly config: Config,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { queueUrl, roles } = this.config;
    if (queueUrl === undefined || roles.every((role) => role === 'api')) return;
    const { Queue } = await import('bullmq');
    const link = (this.link = await RedisLink.open(queueUrl, 'the queue', this.log, {
      timeoutMs: 2_000,
    }));
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    const options = { connection: link.client, skipVersionCheck: true, skipWaitingForReady: true };
    this.queue = new Queue(NAME, {
      ...options,
      defaultJobOptions,
      streams: { events: { maxLen: 100 } },
    });
    this.queue.on('error', () => undefined);

    const probe = async () => {
      this.isReachable = (await link.attempt((redis) => redis.ping())) !== undefined;
    };
    await probe();
    this.lifecycle.repeat('queue probe', PROBE_MS, probe);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.worker?.disconnect().catch(() => undefined);
    this.link?.close();
  }

  async hasRoom(): Promise<boolean> {
    const waiting = await this.link?.attempt(async () => this.queue?.getWaitingCount());
    return waiting !== undefined && waiting < MAX_WAITING;
  }

  /** A message that is lost, here or later, is sent again when its rows' leases run out. */
  async send(messages: RowKey[][]): Promise<void> {
    await this.link?.attempt(async () =>
      this.queue?.addBulk(messages.map((data) => ({ name: 'rows', data }))),
    );
  }

  async receive(handle: (rows: RowKey[]) => Promise<void>): Promise<void> {
    if (!this.link) return;
    const { Worker } = await import('bullmq');
    const connection = this.link.client.duplicate({
      maxRetriesPerRequest: null,
      commandTimeout: undefined,
      enableOfflineQueue: true,
    });
    const options = { connection, concurrency: 4, skipVersionCheck: true, runRetryDelay: PROBE_MS };
    const worker = new Worker<RowKey[]>(NAME, ({ data }) => handle(data), options);
    this.worker = worker.on('error', () => undefined);
    this.lifecycle.stopping.addEventListener('abort', () => void worker.pause(true));
  }
}
