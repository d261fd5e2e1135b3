import { z } from 'zod';
import { jsonBytes } from './json.js';
import { limits } from './limits.js';

export const PageSize = z.int().min(1).max(limits.pageItems).default(100);
export const Cursor = z
  .string()
  .regex(/^[\w/-]{1,256}$/, 'must be the `next` of an earlier page')
  .optional()
  .describe('The `next` of the page before.');
/** A cursor that is a position in a table or a stream. */
export const PositionCursor = z
  .string()
  .regex(/^\d{1,15}$/, 'must be the `next` of an earlier page')
  .optional()
  .describe('The `next` of the page before.');

export function pageOf<Item extends z.ZodType>(item: Item) {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

type PageReader<Item> = (cursor: string | undefined) => Promise<Page<Item>>;

/** The items of every page. A page is read only once those before it are used up. */
export async function* eachItem<Item>(read: PageReader<Item>): AsyncGenerator<Item> {
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page: Page<Item> = await read(cursor);
    yield* page.items;
    cursor = page.next;
  }
}

export async function allItems<Item>(read: PageReader<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of eachItem(read)) items.push(item);
  return items;
}

/**
 * Makes a page from candidates, of which there is one more than `limit` when another page follows.
 * The page ends early where it would no longer fit one message.
 */
export function toPage<Row, Item>(
  candidates: readonly Row[],
  limit: number,
  toItem: (row: Row) => Item,
  cursorAfter: (row: Row) => string,
): Page<Item> {
  const items: Item[] = [];
  let bytes = 0;
  let last: Row | undefined;
  for (const row of candidates) {
    const item = toItem(row);
    bytes += jsonBytes(item);
    if (last !== undefined && (items.length === limit || bytes > limits.pageBytes)) {
      return { items, next: cursorAfter(last) };
    }
    items.push(item);
    last = row;
  }
  return { items, next: null };
}
