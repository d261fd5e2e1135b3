import { describeExcess, FerruleError, limits } from '@ferrule/contracts';
import { parseYamlInSteps, type YamlBounds } from '@ferrule/contracts/bounded-yaml';
import { type Document, isScalar, type LineCounter, visit, YAMLParseError } from 'yaml';

/** The parser's own check compares each key with every other, which takes minutes for a large map. */
function noteRepeatedKeys(document: Document): void {
  visit(document, {
    Map(_key, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key) || seen.size < seen.add(key.value).size) continue;
        const [start = 0, end = 0] = key.range ?? [];
        document.errors.push(new YAMLParseError([start, end], 'DUPLICATE_KEY', 'Map keys must be unique'));
        return visit.BREAK;
      }
      return undefined;
    },
  });
}

/** As `parseAllDocuments`, but text with too many tokens or levels is refused before its tree is built. */
export function parseDocuments(text: string, file: string, lineCounter: LineCounter): Document[] {
  const bounds: YamlBounds = {
    depth: limits.jsonDepth + 2,
    tooManyTokens: () =>
      new FerruleError(
        'too_large',
        `${file} holds ${describeExcess(limits.yamlTokens, 'tokens')}. Split it.`,
      ),
    tooDeep(offset) {
      const { line } = lineCounter.linePos(offset);
      return new FerruleError('invalid', `${file}:${line}: is nested deeper than ${limits.jsonDepth} levels`);
    },
  };
  const steps = parseYamlInSteps(text, bounds, lineCounter);
  let step = steps.next();
  while (!step.done) step = steps.next();
  const documents = [...step.value];
  documents.forEach(noteRepeatedKeys);
  return documents;
}
