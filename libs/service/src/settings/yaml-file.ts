import {
  describeProblem,
  FerruleError,
  flawOf,
  hasCode,
  isJsonObject,
  limits,
  messageOf,
  type Problem,
  tooLarge,
} from '@ferrule/contracts';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Pair, visit } from 'yaml';
import { parseDocuments } from './parse-documents.js';
import { decodeText, readNamedFile } from './read-file.js';

/** Top-level fields that are not Ferrule's: `x-…` holds anchors, and `$schema` is for a JSON file's editor. */
export const ignoredFields = /^(x-|\$schema$)/;

/** A value read from a file, which knows the line of each of its fields. */
export class SourceValue {
  constructor(
    readonly value: unknown,
    readonly file: string,
    private readonly lineOf: (path: Problem['path']) => number,
  ) {}

  get location(): string {
    return `${this.file}:${this.lineOf([])}`;
  }

  /** The items of a list, or else this value alone. */
  items(): SourceValue[] {
    if (!Array.isArray(this.value)) return [this];
    return this.value.map(
      (item, index) => new SourceValue(item, this.file, (path) => this.lineOf([index, ...path])),
    );
  }

  /** Rewords an error about this value so that each problem names its file, line and field. */
  locate(error: unknown): unknown {
    if (!hasCode(error, 'invalid', 'too_large', 'conflict')) return error;
    const problems = (error.details?.problems ?? [{ path: [], message: error.message }]) as Problem[];
    const lines = problems.map(
      (problem) => `${this.file}:${this.lineOf(problem.path)}: ${describeProblem(problem)}`,
    );
    return new FerruleError(error.code, lines.join('\n'));
  }

  check<Checked>(check: (value: unknown) => Checked): Checked {
    try {
      return check(this.value);
    } catch (error) {
      throw this.locate(error);
    }
  }
}

function resolved(node: unknown, document: Document): unknown {
  return isAlias(node) ? node.resolve(document) : node;
}

/** A map's own field, or else the one that it merges in with `<<`. */
function fieldOf(node: unknown, name: string, document: Document): Pair | undefined {
  if (!isMap(node)) return undefined;
  const named = (wanted: string) => node.items.filter(({ key }) => isScalar(key) && key.source === wanted);
  const merged = named('<<')
    .map(({ value }) => resolved(value, document))
    .flatMap((value) => (isSeq(value) ? value.items.map((item) => resolved(item, document)) : [value]));
  return named(name)[0] ?? merged.map((map) => fieldOf(map, name, document)).find(Boolean);
}

/** Where the deepest part of the path that exists is written, which may be under an anchor elsewhere. */
function offsetOf(document: Document, path: Problem['path']): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = fieldOf(node, String(step), document);
    const marker: unknown = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = resolved(pair ? pair.value : marker, document);
  }
  return offset;
}

/** Where the first alias without an anchor stands, such as an unquoted `*_read`. */
function offsetOfLooseAlias(document: Document): number | undefined {
  let offset: number | undefined;
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) offset ??= node.range?.[0];
    },
  });
  return offset;
}

const noBreakAdvice = 'holds a no-break space, as text copied from a page does. Type plain spaces instead';

/** What comes with pasted text, for which the parser's own message would mislead. */
const pasteFaults = [
  [/^\s*```/, 'is the fence of a Markdown code block. Remove it'],
  [/^\s*\/[/*]/, 'is a comment in the style of JavaScript. Start comments with #'],
  [/^[ -]*\u00A0|:\u00A0/, noBreakAdvice],
] as const;

/** A no-break space does not indent, so its line would be read as a field of another map. */
function offsetOfFalseIndent(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Pair(_key, { key }) {
      if (isScalar(key) && key.type === 'PLAIN' && key.source?.startsWith('\u00A0'))
        offset ??= key.range?.[0];
    },
  });
  return offset;
}

function withoutIgnoredFields(value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([name]) => !ignoredFields.test(name)));
}

/** Reads every document of a YAML or JSON file, skipping empty ones. Throws `invalid` with the file and line. */
export function parseYamlFile(bytes: Uint8Array, file: string): SourceValue[] {
  if (bytes.length > limits.yamlFileBytes) throw tooLarge(file, bytes.length, limits.yamlFileBytes);
  // Joining files leaves byte-order marks at the starts of lines.
  const text = decodeText(bytes, file)
    .replace(/\r\n?/g, '\n')
    .replace(/(?<=^|\n)\uFEFF+/g, '');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  return parseDocuments(text, file, lineCounter).flatMap((document) => {
    const refuse = (offset: number, problem: string) =>
      new FerruleError('invalid', `${file}:${lineAt(offset)}: ${problem}`);
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) {
      const line = text.split('\n')[lineAt(fault.pos[0]) - 1] ?? '';
      throw refuse(fault.pos[0], pasteFaults.find(([mark]) => mark.test(line))?.[1] ?? fault.message);
    }
    const falseIndent = offsetOfFalseIndent(document);
    if (falseIndent !== undefined) throw refuse(falseIndent, noBreakAdvice);
    let value: unknown;
    try {
      value = document.toJS({ maxAliasCount: 1000 });
    } catch (error) {
      const loose = offsetOfLooseAlias(document);
      const advice = loose === undefined ? '' : '. Put text that starts with * in quotes';
      throw refuse(loose ?? offsetOf(document, []), messageOf(error) + advice);
    }
    const flaw = flawOf(value);
    if (flaw) throw refuse(offsetOf(document, []), flaw);
    return value === null
      ? []
      : [new SourceValue(withoutIgnoredFields(value), file, (path) => lineAt(offsetOf(document, path)))];
  });
}

/** As `parseYamlFile`, but a file that is too large is refused unread. */
export function readYamlFile(file: string): SourceValue[] {
  return parseYamlFile(readNamedFile(file, limits.yamlFileBytes), file);
}
