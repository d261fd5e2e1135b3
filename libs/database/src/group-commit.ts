import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasCode } from '@ferrule/contracts';

export interface GroupCommitOptions<Item> {
  /** The most items in a batch. The default is 256. */
  maxItems?: number;
  /** The most that a batch may weigh. A heavier item goes alone. */
  maxWeight?: number;
  weigh?: (item: Item) => number;
}

interface Waiting<Item, Result> {
  item: Item;
  weight: number;
  resolve(result: Result): void;
  reject(error: unknown): void;
}
type ExclusiveWork = () => Promise<void>;

/** Lets concurrent writers share a commit, or readers a query. One batch is in flight at a time, and order is kept. */
export class GroupCommit<Item, Result> {
  private readonly queue: (Waiting<Item, Result> | ExclusiveWork)[] = [];
  private draining = false;

  /** @param commit Writes all of the items or none, and returns one result for each, in their order. */
  constructor(
    private readonly commit: (items: Item[]) => Promise<Result[]>,
    private readonly options: GroupCommitOptions<Item> = {},
  ) {}

  /** Rejects with the item's own error, or with `unavailable`: then it may have been written, so read back. */
  add(item: Item): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.enqueue({ item, weight: this.options.weigh?.(item) ?? 0, resolve, reject });
    });
  }

  /** Runs `work` after the items added so far and before any later one, so it must not await `add`. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.enqueue(() => Promise.resolve().then(work).then(resolve, reject));
    });
  }

  private enqueue(entry: Waiting<Item, Result> | ExclusiveWork): void {
    this.queue.push(entry);
    if (!this.draining) void this.drain();
  }

  private async drain(): Promise<void> {
    this.draining = true;
    for (let first = this.queue[0]; first; first = this.queue[0]) {
      await nextTurn();
      if (typeof first === 'function') {
        this.queue.shift();
        await first();
      } else {
        const batch = this.takeBatch();
        await this.settle(batch).catch((outage: unknown) => {
          for (const waiting of batch) waiting.reject(outage);
        });
      }
    }
    this.draining = false;
  }

  private takeBatch(): Waiting<Item, Result>[] {
    const { maxItems = 256, maxWeight = Infinity } = this.options;
    const batch: Waiting<Item, Result>[] = [];
    let weight = 0;
    for (const entry of this.queue) {
      if (typeof entry === 'function') break;
      weight += entry.weight;
      if (batch.length > 0 && (batch.length >= maxItems || weight > maxWeight)) break;
      batch.push(entry);
    }
    this.queue.splice(0, batch.length);
    return batch;
  }

  /** Throws what must fail every item that is still unsettled. */
  private async settle(batch: Waiting<Item, Result>[]): Promise<void> {
    let results: Result[];
    try {
      results = await this.commit(batch.map(({ item }) => item));
    } catch (error) {
      if (hasCode(error, 'unavailable')) throw error;
      if (batch.length === 1) batch[0]?.reject(error);
      else for (const waiting of batch) await this.settle([waiting]);
      return;
    }
    if (results.length !== batch.length) {
      throw new Error(`A commit of ${batch.length} items returned ${results.length} results.`);
    }
    for (const [index, result] of results.entries()) batch[index]?.resolve(result);
  }
}
