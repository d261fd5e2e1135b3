import { parse, stringify } from 'yaml';

function readsBack(text: string, value: unknown): boolean {
  try {
    const read: unknown = parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' });
    return JSON.stringify(read) === JSON.stringify(value);
  } catch {
    return false;
  }
}

/**
 * YAML that reads back as this JSON value. Long lines are folded at `lineWidth`, unless that is 0.
 *
 * The library's readable styles change some strings, such as one with a line of only spaces. A value that holds
 * one has all its strings in quotes.
 */
export function writeYaml(value: unknown, lineWidth = 0): string {
  const options = { lineWidth, aliasDuplicateObjects: false, doubleQuotedAsJSON: true };
  const readable = stringify(value, options);
  if (readsBack(readable, value)) return readable;
  return stringify(value, { ...options, blockQuote: false, defaultStringType: 'QUOTE_DOUBLE' });
}
