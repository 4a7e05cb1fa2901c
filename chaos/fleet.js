// The processes under test, and a proxy through which they reach PostgreSQL.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from '../dist/src/cli/dev/private-cluster.js';

/** The last has every role and no queue, so it runs the work that it accepts. */
export const MEMBERS = ['api 1', 'relay 1', 'worker 1', 'worker 2', 'api,relay,worker 1'];

/** Passes bytes on, except that it can cut a connection at the moment of a commit. */
class DatabaseProxy {
  cutsLeft = 0;

  async start(target) {
    const server = createServer({ noDelay: true }, (client) => {
      const database = connect({ port: target.port, host: '127.0.0.1', noDelay: true });
      let isDoomed = false;
      client.on('data', (bytes) => {
        // A batch of changes commits with the statement that carries its timeline entries.
        if (this.cutsLeft > 0 && !isDoomed && /"summary"|COMMIT/.test(bytes.toString('latin1'))) {
          this.cutsLeft -= 1;
          isDoomed = true;
        }
        database.write(bytes);
      });
      database.on('data', (bytes) => (isDoomed ? client.destroy() : client.write(bytes)));
      for (const socket of [client, database]) {
        socket.on('error', () => {}).on('close', () => [client.end(), database.end()]);
      }
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    this.url = Object.assign(new URL(target), { port: server.address().port }).href;
    return this;
  }
}

export class Fleet {
  members = new Map();

  constructor(stage) {
    this.stage = stage;
  }

  async start() {
    this.payonce = await this.stage.payonce();
    this.proxy = await new DatabaseProxy().start(new URL(this.payonce.databaseUrl));
    this.redisPort = await freePort();
    this.startRedis();
    for (const name of MEMBERS) {
      this.members.set(name, { port: await freePort() });
      await this.startMember(name);
    }
    return this;
  }

  async startMember(name) {
    const member = this.members.get(name);
    const [roles] = name.split(' ');
    const env = {
      PORT: member.port,
      DATABASE_URL: this.proxy.url,
      REDIS_URL: `redis://127.0.0.1:${this.redisPort}/0`,
      PAYONCE_QUEUE_URL: roles.includes(',') ? undefined : `redis://127.0.0.1:${this.redisPort}/1`,
      PAYONCE_DB_POOL: '5',
      PAYONCE_RETRY_BASE: '100ms',
      PAYONCE_WEBHOOK_ALLOW: '127.0.0.1/32',
      PAYONCE_WEBHOOK_SCHEDULE: ['200ms', '1s', ...Array(40).fill('2s')].join(),
    };
    // A process that starts while the database is down exits, and a supervisor would start it again.
    for (let tries = 1; ; tries += 1) {
      try {
        return Object.assign(member, await this.payonce.serve(roles, env));
      } catch (error) {
        if (tries === 30) throw error;
      }
    }
  }

  startRedis() {
    this.redis = this.stage.redis(this.redisPort);
  }

  get apiUrls() {
    return MEMBERS.filter((name) => name.startsWith('api')).map(
      (name) => this.members.get(name).url,
    );
  }
}
