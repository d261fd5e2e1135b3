import { sha256 } from '@ferrule/contracts';

const mostTokensInName = 32;
const mostTokensInQuery = 256;
const mostCharactersInQuery = 10_000;

const unspaced = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u30fc`;
/** A word, or else one character: of Chinese or Japanese, or a sign such as those of `C++`. */
const token = new RegExp(String.raw`(?:(?![${unspaced}])[\p{L}\p{N}\p{M}])+|[^\s\p{Cc}]`, 'gu');

function tokensOf(text: string): string[] {
  // By way of upper case, so that ß equals ss.
  const folded = text.normalize('NFKC').toLowerCase().toUpperCase().toLowerCase().replaceAll('ς', 'σ');
  return (
    folded
      .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
      .replaceAll('’', "'")
      .match(token) ?? []
  );
}

function digest(...parts: string[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 32);
}

/** Every other key is made from this one, so none is shared between tenants or collections. */
export function graphKey(tenant: string, collection: string): string {
  return digest(tenant, collection);
}

export function documentKey(graph: string, documentId: string): string {
  return digest(graph, documentId);
}

/** The same for names that differ in case, width or spacing. A name with no letter, digit or symbol has none. */
export function entityKey(graph: string, name: string): string | undefined {
  const normalised = tokensOf(name).join(' ');
  return /[\p{L}\p{N}\p{S}]/u.test(normalised) ? digest(graph, normalised) : undefined;
}

/** The keys of all that the query could name, longest name first. */
export function keysWithin(graph: string, query: string): string[] {
  const tokens = tokensOf(query.slice(0, mostCharactersInQuery)).slice(0, mostTokensInQuery);
  const names = new Set<string>();
  for (let length = Math.min(tokens.length, mostTokensInName); length > 0; length--) {
    for (let end = length; end <= tokens.length; end++) names.add(tokens.slice(end - length, end).join(' '));
  }
  return [...names].map((name) => digest(graph, name));
}
