// A provider and a webhook endpoint that cost little, since they share the machine with what is measured.
import { createHmac } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:net';
import { messageReader } from './load.js';

const reply = (body) =>
  `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;

/** Completes every transfer, and emits `webhook` for each one that arrives correctly signed. */
export class Outside extends EventEmitter {
  providerMs = 0;
  /** The endpoint's signing key. */
  key;
  transfers = 0;

  async start() {
    const server = createServer({ noDelay: true }, (socket) => {
      const read = messageReader((head, body) => {
        if (head.startsWith('POST /transfers')) this.transfer(socket, JSON.parse(body));
        else this.webhook(socket, head, body);
      });
      socket.on('data', read).on('error', () => {});
    });
    await once(server.listen(0, '127.0.0.1', 4096).unref(), 'listening');
    this.url = `http://127.0.0.1:${server.address().port}`;
    return this;
  }

  transfer(socket, { id, kind, amount, currency }) {
    this.transfers += 1;
    const made = { id, kind, amount, currency, status: 'completed', provider_id: `tr_${id}` };
    const answer = () => socket.write(reply(JSON.stringify(made)));
    if (this.providerMs > 0) setTimeout(answer, this.providerMs);
    else answer();
  }

  webhook(socket, head, body) {
    const id = /webhook-id: (\S+)/.exec(head)[1];
    const timestamp = /webhook-timestamp: (\S+)/.exec(head)[1];
    const hmac = createHmac('sha256', this.key).update(`${id}.${timestamp}.${body}`, 'latin1');
    if (!head.includes(`v1,${hmac.digest('base64')}`)) throw new Error(`${id} is wrongly signed.`);
    socket.write(reply(''));
    this.emit('webhook');
  }

  /** Runs `send`, which gives how many payments it made, and waits for as many webhooks. */
  async awaitWebhooks(send) {
    const transfersBefore = this.transfers;
    let arrived = 0;
    const note = () => (arrived += 1);
    this.on('webhook', note);
    const count = await send();
    while (arrived < count) await once(this, 'webhook');
    this.off('webhook', note);
    if (this.transfers - transfersBefore !== count) throw new Error('A transfer was sent twice.');
    return count;
  }
}
