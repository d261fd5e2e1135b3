import { limits } from './limits.js';

const [quote, backslash, comma, bracket, brace, newline] = Array.from('"\\,[{\n', (mark) =>
  mark.charCodeAt(0),
);
const bytesPerValue = 64;
const countedFromBytes = 4096;

/** "over 1,000 things". */
export function describeExcess(limit: number, things: string): string {
  return `over ${limit.toLocaleString('en')} ${things}`;
}

/**
 * Counts what JSON holds before it is parsed, piece by piece. A parsed `{}` takes thirty times the memory of its
 * text, so a limit on bytes alone lets one message fill the heap.
 */
export class JsonCensus {
  private containers = 0;
  private commas = 0;
  private outside = 0;
  private outsideAtBreak?: number;
  private inString = false;
  private escaped = false;

  get values(): number {
    return this.containers + this.commas;
  }

  /** About what parsing adds to a body's memory. It is capped, so that any body can be admitted when it is alone. */
  get parsingBytes(): number {
    return Math.min(this.values * bytesPerValue, limits.openTenantBytes / 2);
  }

  /** Each string counts as one. The count ends at a line break within a string, since a parser stops there too. */
  get bytesOutsideStrings(): number {
    return this.outsideAtBreak ?? this.outside;
  }

  /** Gives what there is too much of so far, if anything, such as "over 2,000,000 values". */
  add(piece: Uint8Array | string): string | undefined {
    for (let index = 0; index < piece.length; index++) {
      const code = typeof piece === 'string' ? piece.charCodeAt(index) : piece[index];
      if (!this.inString) this.outside++;
      else if (code === newline) this.outsideAtBreak ??= this.outside;
      // No string spans lines, and a comment among events may leave a quote open.
      if (code === newline) this.inString = this.escaped = false;
      else if (this.escaped) this.escaped = false;
      else if (code === quote) this.inString = !this.inString;
      else if (this.inString) this.escaped = code === backslash;
      else if (code === comma) this.commas++;
      else if (code === bracket || code === brace) this.containers++;
    }
    if (this.containers > limits.jsonContainers)
      return describeExcess(limits.jsonContainers, 'objects and lists');
    return this.commas >= limits.jsonValues ? describeExcess(limits.jsonValues, 'values') : undefined;
  }
}

/** What a whole text of JSON holds too much of, if anything. */
export function excessOf(source: Uint8Array | string): string | undefined {
  return source.length > limits.jsonContainers ? new JsonCensus().add(source) : undefined;
}

/** The census of a request's body. That of a small one is empty, since it is not worth the count. */
export function censusOfBody(source: Uint8Array): JsonCensus {
  const census = new JsonCensus();
  if (source.length >= countedFromBytes) census.add(source);
  return census;
}

export function parsingBytes(source: Uint8Array): number {
  return censusOfBody(source).parsingBytes;
}

/** Whether a parsed value holds more than `limit` values, at any depth. It looks at no more than that. */
export function holdsMoreThan(value: unknown, limit: number): boolean {
  const found = [value];
  for (const each of found) {
    if (typeof each !== 'object' || each === null) continue;
    const children: unknown[] = Array.isArray(each) ? each : Object.values(each);
    if (found.length + children.length > limit) return true;
    for (const child of children) found.push(child);
  }
  return false;
}
