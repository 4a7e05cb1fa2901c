import { tmpdir } from 'node:os';
import { Redis } from 'ioredis';
import { freePort } from '../../src/cli/dev/private-cluster.js';
import { needs, startDaemon } from './programs.js';

const { path, describe } = needs('redis-server');

export const describeWithRedis = describe;

/** A real Redis that keeps nothing on disk, and can be stopped and started on the same port. */
export class RedisServer {
  async start() {
    this.port ??= await freePort();
    this.url = `redis://127.0.0.1:${this.port}`;
    const args = ['--port', this.port, '--bind', '127.0.0.1', '--save', '', '--dir', tmpdir()];
    return Object.assign(this, await startDaemon(path, args, this.port));
  }

  async call(...command) {
    const client = new Redis(this.url);
    return client.call(...command).finally(() => client.disconnect());
  }
}
