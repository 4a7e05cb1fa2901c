import { open, type FileHandle } from 'node:fs/promises';

export const SIMULATIONS = [
  'decline',
  'lost_response',
  'unavailable_once',
  'pending',
  'action_required',
  'no_lookup',
  'wrong_amount',
] as const;
export type Simulation = (typeof SIMULATIONS)[number];

export interface SandboxTransfer {
  id: string;
  provider_id: string;
  kind: string;
  status: 'pending' | 'completed' | 'declined';
  amount: string;
  currency: string;
  created_at: string;
  reason?: string;
  next_action?: object;
  simulate?: Simulation;
}

/**
 * The sandbox's own record of transfers: a file of JSON lines, in which a later line for a transfer
 * replaces the earlier. Like a careless provider's, it books a repeated id again.
 */
export class Book {
  private readonly byProviderId = new Map<string, SandboxTransfer>();
  private readonly byId = new Map<string, SandboxTransfer>();
  private unwritten = '';
  private written: Promise<void> = Promise.resolve();

  private constructor(private readonly file: FileHandle) {}

  static async open(path: string): Promise<Book> {
    const book = new Book(await open(path, 'a+', 0o600));
    const bytes = await book.file.readFile();
    // A crash can leave half a line. It was never answered, so it is dropped.
    const whole = bytes.lastIndexOf('\n') + 1;
    await book.file.truncate(whole);
    for (const line of bytes.toString('utf8', 0, whole).split('\n').slice(0, -1)) {
      book.remember(JSON.parse(line) as SandboxTransfer);
    }
    return book;
  }

  find(id: string): SandboxTransfer | undefined {
    return this.byId.get(id);
  }

  all(): SandboxTransfer[] {
    return [...this.byProviderId.values()];
  }

  /** The transfer can be found at once. Nothing may be said of it until `durable` resolves. */
  record(transfer: SandboxTransfer): void {
    this.remember(transfer);
    const isFirstOfBatch = this.unwritten === '';
    this.unwritten += `${JSON.stringify(transfer)}\n`;
    if (isFirstOfBatch) this.written = this.written.then(() => this.flush());
  }

  durable(): Promise<void> {
    return this.written;
  }

  async close(): Promise<void> {
    await this.written;
    await this.file.close();
  }

  private remember(transfer: SandboxTransfer): void {
    this.byProviderId.set(transfer.provider_id, transfer);
    this.byId.set(transfer.id, transfer);
  }

  private async flush(): Promise<void> {
    const lines = this.unwritten;
    this.unwritten = '';
    await this.file.appendFile(lines);
    await this.file.datasync();
  }
}
