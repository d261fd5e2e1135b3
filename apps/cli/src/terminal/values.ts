import { FerruleError, isJsonObject, type Json, type JsonObject, parseJson } from '@ferrule/contracts';
import { decodeText, readNamedFile } from '@ferrule/service/settings';
import { mostTextBytes, readStandardInput } from './standard-input.js';

/** The word itself, the text of `@FILE`, or standard input for `-`. */
export async function textOf(word: string): Promise<string> {
  if (word === '-') return decodeText(await readStandardInput(), 'standard input');
  return word.startsWith('@') ? decodeText(readNamedFile(word.slice(1), mostTextBytes), word.slice(1)) : word;
}

export function parseObject(text: string, what: string): JsonObject {
  const value = parseJson(text, what);
  if (!isJsonObject(value)) throw new FerruleError('invalid', `${what} must be a JSON object.`);
  return value;
}

export async function objectOf(word: string | undefined, what: string): Promise<JsonObject | undefined> {
  return word === undefined ? undefined : parseObject(await textOf(word), what);
}

/** JSON, or else text. What starts as an object or a list must be one, so that a slip never becomes text. */
export function jsonOrText(text: string, what: string): Json {
  try {
    return parseJson(text, what);
  } catch (error) {
    if (/^\s*[[{]/.test(text)) throw error;
    return text;
  }
}

/** Reads the `NAME=VALUE` values of a repeated flag. */
export function pairsOf(
  flag: string,
  pairs: readonly string[] | undefined,
): Record<string, string> | undefined {
  const split = (pair: string) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined)
      throw new FerruleError('invalid', `${flag} takes NAME=VALUE, not "${pair}".`);
    return [name, value] as const;
  };
  return pairs && Object.fromEntries(pairs.map(split));
}
