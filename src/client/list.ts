import type { Page } from './types/common.js';

/** Newest first. `for await` reads each page when it gets there. */
export class List<Item> implements AsyncIterable<Item> {
  constructor(private readonly read: (cursor?: string) => Promise<Page<Item>>) {}

  /** The first page alone. */
  page(): Promise<Page<Item>> {
    return this.read();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const { data, next_cursor } = await this.read(cursor);
      yield* data;
      cursor = next_cursor ?? undefined;
    } while (cursor !== undefined);
  }
}
